"""The Delft talk's Elman post-processor, which steadies a frame network's posteriors."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import pad

from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.language.alphabet import FRAME_UNITS
from asrcore.networks.build import expect, load_network
from asrcore.networks.elman import Elman
from asrcore.recognition.results import Emissions
from asrcore.store import ModelFolder, find_model


class ElmanSmoother:
    def __init__(self, folder: ModelFolder) -> None:
        if folder.task != "smoother":
            raise InputError(f"{folder.name}: not an Elman post-processor")
        self.name = folder.name
        self.look_ahead = int(folder.recipe["task"].get("look_ahead", 0))
        # It is too small to gain from a GPU.
        self.network = expect(
            load_network(folder, torch.device("cpu"), inputs=FRAME_UNITS, outputs=FRAME_UNITS),
            Elman,
        )

    @torch.inference_mode()
    def smooth(self, emissions: Emissions) -> NDArray[np.int64]:
        """Return the likeliest label for each frame."""
        posteriors = torch.from_numpy(emissions.mask_non_speech(emissions.log_probs)).exp()
        posteriors = pad(posteriors.T, (0, self.look_ahead), mode="replicate").T
        state, path = None, []
        for chunk in posteriors[None].split(4096, dim=1):  # chunks bound the memory
            logits, state = self.network(chunk, state)
            path.append(logits[0].argmax(dim=1))
        return torch.cat(path)[self.look_ahead :].numpy()


def load_smoother(name: str | Path) -> ElmanSmoother:
    folder = find_model(name)
    if not folder.has_weights:
        raise InputError(f"{name}: this folder holds no weights")
    return _load(folder.path)


@cached_until_changed(8)
def _load(path: Path) -> ElmanSmoother:
    return ElmanSmoother(ModelFolder(path))
