"""Keep what a frozen encoder makes of each clip, so that it runs once and not in every epoch."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from asrcore.training.audio_cache import Pcm


class FeatureCache:
    """Holds features in main memory up to a limit. Clips past it are encoded each time.

    A clip is encoded alone, so its features are the same whether or not they were kept.
    """

    def __init__(self, front_end: nn.Module, device: torch.device, gigabytes: float) -> None:
        self.front_end, self.device = front_end, device
        self.room = int(gigabytes * 1e9)  # bytes
        # Holding the samples too keeps their `id` from going to another array.
        self._kept: dict[int, tuple[Pcm, Tensor]] = {}

    def features(self, pcms: Sequence[Pcm]) -> tuple[Tensor, Tensor]:
        """Return the padded features (batch, frames, width), and the frames of each row."""
        rows = [self._encode(pcm) for pcm in pcms]
        padded = pad_sequence(rows, batch_first=True).to(self.device).float()
        return padded, torch.tensor([len(row) for row in rows])

    def _encode(self, pcm: Pcm) -> Tensor:
        if id(pcm) in self._kept:
            return self._kept[id(pcm)][1]
        wave = torch.tensor(pcm, device=self.device) / 32768
        features: Tensor = self.front_end(wave[None], torch.tensor([len(pcm)]))[0].half().cpu()
        if features.nbytes <= self.room:
            self.room -= features.nbytes
            self._kept[id(pcm)] = pcm, features
        return features
