"""Watch a network run, and note each module that it calls and what that module reads.

Hooks report the calls of modules. Between those, torch reports every operation, so each tensor
can carry the names of the layers that it came from. That gives the arrows of a diagram, and the
sums and concatenations where two paths meet.

Visitors share a model. The hooks therefore go on a copy of its modules, which shares the weights,
and torch reports operations to the current thread only.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from asrcore.networks.elman import Elman
from asrcore.networks.layers import Dropout, Recurrent
from asrcore.networks.precision import PackedLinear
from asrcore.networks.whisper import Encoder

SUM, CONCATENATION = "sum", "concatenation"
_JOINS = {"add": SUM, "radd": SUM, "iadd": SUM, "cat": CONCATENATION, "concat": CONCATENATION}
# A function that follows a layer is shown as a part of it, under these names.
_FUNCTIONS = {
    "relu": "ReLU",
    "silu": "SiLU",
    "gelu": "GELU",
    "glu": "GLU",
    "tanh": "tanh",
    "sigmoid": "sigmoid",
    "softmax": "softmax",
    "log_softmax": "softmax",
}
# These get no box: they hold other layers, or change nothing at recognition.
_UNSEEN = (nn.Sequential, Recurrent, Encoder, Elman, nn.Identity, Dropout)
_UNSEEN_PACKAGES = (nn.Dropout.__module__, nn.ReLU.__module__)  # torch's dropouts and functions

Module = TypeVar("Module", bound=nn.Module)


@dataclass
class Call:
    """One call of a module, a place where paths join, or an input."""

    name: str  # a module's path in its network
    what: nn.Module | str  # the module, `SUM`, `CONCATENATION`, or the name of the input
    parent: str  # the call that it is a part of, or ""
    sources: frozenset[str]
    is_group: bool = False  # its parts are calls of their own
    function: str = ""  # applied to its output
    shape: tuple[int, ...] = ()
    labels: tuple[str, ...] = ()  # of its units, if they stand for symbols
    delay: int = 0  # its step t speaks of the sound at step t - delay
    by_symbol: bool = False  # it takes a step for each symbol, whatever the time


class Tracer(TorchFunctionMode):
    """Inside `with tracer:`, notes the calls of the modules that `watch` has returned.

    `keep` is given each call and its output. Modules named in `whole` are not looked into.
    """

    def __init__(self, keep: Callable[[Call, Tensor], None], whole: Collection[str] = ()) -> None:
        super().__init__()
        self.calls: dict[str, Call] = {}
        self.counts: Counter[str] = Counter()  # calls, by path
        self.watched: list[nn.Module] = []
        self.active = True
        self._keep, self._whole = keep, whole
        self._origins = WeakIdKeyDictionary()  # tensor → the calls that it came from
        self._open: list[Call] = []  # the modules that are running, the outermost first
        self._backwards: set[nn.Module] = set()
        self._symbol_at_step: Tensor | None = None

    def watch(self, module: Module, name: str = "") -> Module:
        """Return a copy of the module that reports to this tracer. Unnamed, it gets no box."""
        twin = _copy_sharing_weights(module)
        self.watched.append(twin)
        self._hook(twin, name)
        return twin

    def name_input(self, module: nn.Module, name: str, labels: Sequence[str] = ()) -> None:
        """Give the first argument of a watched module a box, from which the arrows start."""

        def note(_: nn.Module, arguments: tuple[Tensor, ...]) -> None:
            if self.active:
                call = self._start(name.replace(" ", "-"), name, frozenset())
                call.labels = tuple(labels)
                self._finish(call, arguments[0])

        module.register_forward_pre_hook(note, prepend=True)

    def name_units(self, output: Tensor, labels: Sequence[str], delay: int = 0) -> None:
        """Note that the layer which gave `output` has a unit for each of these symbols."""
        for name in self._sources(output):
            if self.calls[name].shape[-1] == len(labels):
                self.calls[name].labels, self.calls[name].delay = tuple(labels), delay

    @contextmanager
    def paused(self) -> Iterator[None]:
        was_active, self.active = self.active, False
        try:
            yield
        finally:
            self.active = was_active

    @contextmanager
    def by_symbol(self, symbol_at_step: Tensor) -> Iterator[None]:
        """Put outputs of (1, symbols, ...) on the time axis: each lasts until the next symbol."""
        self._symbol_at_step = symbol_at_step
        yield
        self._symbol_at_step = None

    def enter(self, path: str, is_group: bool, module: nn.Module, *arguments: Any) -> None:
        """Note that a module begins to run."""
        if self.active:
            self._open.append(self._start(path, module, self._sources(arguments), is_group))

    def leave(self, module: nn.Module, _: Any, output: Any) -> None:
        """Note the output of the module that began last."""
        if self.active:
            self._finish(self._open.pop(), output)

    def __torch_function__(
        self, function: Any, _: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        result = function(*arguments, **(keywords or {}))
        if self.active and (not self._open or self._open[-1].is_group):
            self._follow(function.__name__.strip("_"), (*arguments, keywords), result)
        return result

    def _hook(self, module: nn.Module, path: str) -> None:
        if isinstance(module, Recurrent) and module.backwards is not None:
            self._backwards.add(module.backwards)
        is_whole = path in self._whole
        if is_whole or (path and not _is_unseen(module)):
            weighted = [part for part in module.modules() if part is not module and _own(part)]
            is_group = len(weighted) > 1 and not is_whole
            enter = partial(self.enter, path or "network", is_group)
            module.register_forward_pre_hook(enter, with_kwargs=True)
            module.register_forward_hook(self.leave)
            if not is_group:
                return
        for name, child in module.named_children():
            self._hook(child, f"{path}.{name}".lstrip("."))

    def _follow(self, operation: str, arguments: tuple[Any, ...], result: Any) -> None:
        """Hand the origins of an operation's arguments on to its result."""
        if operation.startswith("new_") or operation.endswith("_like"):
            return  # they take only a shape or a device from their argument
        operands = _tensors(arguments)[: 1 if operation.endswith("_as") else None]
        paths = {self._origins[tensor] for tensor in operands if tensor in self._origins}
        if not paths:
            return
        sources = frozenset[str]().union(*paths)
        if operation in _JOINS and len(paths) > 1:
            join = _JOINS[operation]
            inside = f"{self._open[-1].name}." if self._open else ""
            self._finish(self._start(inside + join, join, sources), result)
        elif operation in _FUNCTIONS and (call := self._unread(sources)):
            call.function = _FUNCTIONS[operation]
            self._finish(call, result)
            if operation == "log_softmax":
                self._report(call, result.exp())
        else:
            self._mark(arguments[0] if operation == "setitem" else result, sources)

    def _unread(self, sources: frozenset[str]) -> Call | None:
        """Return the only source, if nothing has read its output yet."""
        name, *others = sources
        is_read = any(name in call.sources for call in self.calls.values())
        return None if others or is_read or self.calls[name].function else self.calls[name]

    def _start(
        self, path: str, what: nn.Module | str, sources: frozenset[str], is_group: bool = False
    ) -> Call:
        self.counts[path] += 1
        name = path if self.counts[path] == 1 else f"{path}-{self.counts[path]}"
        parent = self._open[-1].name if self._open else ""
        self.calls[name] = Call(name, what, parent, sources, is_group)
        return self.calls[name]

    def _finish(self, call: Call, output: Any) -> None:
        if not call.is_group:
            self._mark(output, frozenset([call.name]))
        if tensors := _tensors(output):
            self._report(call, tensors[0])

    def _report(self, call: Call, output: Tensor) -> None:
        with self.paused():
            call.shape, call.by_symbol = tuple(output.shape), self._symbol_at_step is not None
            if call.what in self._backwards:  # it read the steps in reverse, and answers so
                output = output.flip(1)
            self._keep(call, output[:, self._symbol_at_step] if call.by_symbol else output)

    def _mark(self, value: Any, sources: frozenset[str]) -> None:
        for tensor in _tensors(value):
            if tensor.dtype != torch.bool:  # a mask is no path
                self._origins[tensor] = sources

    def _sources(self, value: Any) -> frozenset[str]:
        return frozenset[str]().union(*(self._origins.get(x, ()) for x in _tensors(value)))


def weights_of(module: nn.Module) -> list[Tensor]:
    """Return the learnt tensors of a module and of its parts."""
    return [weights for part in module.modules() for weights in _own(part)]


def _own(module: nn.Module) -> list[Tensor]:
    if isinstance(module, PackedLinear):
        return _tensors([module.packed, module.bias])
    return list(module.parameters(recurse=False))


def _is_unseen(module: nn.Module) -> bool:
    is_function = type(module).__module__ in _UNSEEN_PACKAGES and not weights_of(module)
    return is_function or isinstance(module, _UNSEEN)


def _tensors(value: Any) -> list[Tensor]:
    """Return the tensors in nested arguments. A stream's memory, kept by module, is left out."""
    if isinstance(value, Mapping):
        value = [part for key, part in value.items() if isinstance(key, str)]
    if isinstance(value, list | tuple):
        return [tensor for part in value for tensor in _tensors(part)]
    return [value] if isinstance(value, Tensor) else []


def _copy_sharing_weights(module: Module) -> Module:
    tensors = _tensors([vars(part) for part in module.modules()])
    return deepcopy(module, {id(tensor): tensor for tensor in tensors})  # as if copied already
