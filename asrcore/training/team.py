"""Share each batch between the processes that `torchrun` starts. Alone, this does nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the first process validates, prints and writes."""
        return self.rank == 0

    def share(self, batch: Sequence[int]) -> Sequence[int]:
        return batch[self.rank :: self.size]

    def add_up(self, *values: float) -> list[float]:
        if self.size == 1:
            return list(values)
        totals = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(totals)
        return totals.tolist()

    def add_up_gradients(self, parameters: Sequence[Tensor]) -> None:
        if self.size == 1:
            return
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        distributed.all_reduce(flat)
        for p, total in zip(parameters, flat.split([p.numel() for p in parameters]), strict=True):
            p.grad = total.view_as(p)

    def from_leader(self, content: bytes) -> bytes:
        """The first process's bytes, in every process: other machines cannot see its disk."""
        if self.size == 1:
            return content
        (size,) = self.add_up(len(content) if self.leads else 0)
        if not size:
            return b""
        buffer = bytearray(content if self.leads else int(size))
        shared = torch.frombuffer(buffer, dtype=torch.uint8).to(self.device)
        distributed.broadcast(shared, src=0)
        return shared.cpu().numpy().tobytes()


@contextmanager
def join_team(device: torch.device) -> Iterator[Team]:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Team(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    else:
        device = torch.device("cpu")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
