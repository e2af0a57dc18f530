"""A device that computes on the CPU, and refuses what a GPU refuses.

Torch's meta device holds no numbers, so neither a training run nor a decoder could finish on it.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

DEVICE = torch.device("hpu")  # a name that torch knows, and asrcore has no special case for


class DeviceError(Exception):
    pass


def tensors(value):
    if isinstance(value, list | tuple):
        return [tensor for part in value for tensor in tensors(part)]
    return [value] if isinstance(value, Tensor) else []


def is_there(tensor):
    """The mark is on the storage, so that views and parameters share it."""
    return hasattr(tensor.untyped_storage(), "on_pretend_gpu")


def put_there(value):
    for tensor in tensors(value):
        tensor.untyped_storage().on_pretend_gpu = True
    return value


class PretendGpu(TorchFunctionMode):
    """Inside `with PretendGpu():`, every call to torch passes through here."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        if function == Tensor.device.__get__ and is_there(args[0]):
            return DEVICE
        if name in ("to", "cpu"):
            return self._move(*args, **kwargs) if name == "to" else self._move(args[0], "cpu")
        if kwargs.get("device") and torch.device(kwargs["device"]) == DEVICE:
            if kwargs.get("generator"):
                raise DeviceError(f"{name}: the generator is on the CPU")
            return put_there(function(*args, **kwargs | {"device": "cpu"}).clone())

        given = tensors([args, list(kwargs.values())])
        if name in ("copy_", "__set__", "_has_compatible_shallow_copy_type"):
            return function(*args, **kwargs)  # these work across devices
        if name == "ctc_loss":
            given = given[:2]  # the lengths may be anywhere
        if name == "__getitem__" and is_there(args[0]):
            given = given[:1]  # and so may an index
        if not any(map(is_there, given)):
            return function(*args, **kwargs)
        if name in ("numpy", "__array__"):
            raise DeviceError("numpy cannot read the device's memory")
        if any(tensor.dim() and not is_there(tensor) for tensor in given):
            raise DeviceError(f"{name}: tensors on two devices")
        return put_there(function(*args, **kwargs))

    def _move(self, tensor, *args, copy=False, **kwargs):
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        like = tensors(args)
        there = is_there((like or [tensor])[0]) if like or not device else device == DEVICE
        moved = tensor.to(dtype or tensor.dtype, copy=copy or there != is_there(tensor))
        return put_there(moved) if there else moved
