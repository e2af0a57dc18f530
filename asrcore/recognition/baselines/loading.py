"""Load a checkpoint with transformers: from this machine, from safetensors, with its own code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

from asrcore.errors import InputError
from asrcore.sound.audio import SAMPLE_RATE

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_ONLY_FOR_TRAINING = "masked_spec_embed"


class Parts(NamedTuple):
    """The three objects of a checkpoint. Their classes depend on its architecture."""

    network: Any
    extractor: Any
    tokenizer: Any


def load_parts(
    folder: Path, classes: Mapping[type, Any], device: torch.device, bfloat16: bool = False
) -> Parts:
    """Load the network as one of `classes`, a mapping of transformers from config to network.

    With `bfloat16`, a network that was published in that precision keeps it.
    """
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(folder, **_LOCAL)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, **_LOCAL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL)
    if extractor.sampling_rate != SAMPLE_RATE:
        raise ValueError(f"it takes sound at {extractor.sampling_rate} Hz, not {SAMPLE_RATE} Hz")
    network_class = classes[type(config)]
    network, report = network_class.from_pretrained(
        folder,
        config=config,
        use_safetensors=True,
        # A config may name a kernel on the hub here, which would be downloaded and run.
        attn_implementation="sdpa" if network_class._supports_sdpa else "eager",
        dtype=torch.bfloat16 if bfloat16 and config.dtype == torch.bfloat16 else torch.float32,
        output_loading_info=True,
        **_LOCAL,
    )
    # Transformers fills in missing weights at random, and the model would write nonsense.
    if lacking := sorted(key for key in report["missing_keys"] if _ONLY_FOR_TRAINING not in key):
        raise ValueError(f"its weights lack {lacking[0]}")
    return Parts(network.to(device), extractor, tokenizer)


@contextmanager
def explaining_failure(name: str, folder: Path) -> Iterator[None]:
    """Turn whatever transformers raises over a checkpoint into one line, without the folder."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # it raises many kinds, and its tokenizers a bare Exception
        cause = " ".join(str(error).replace(str(folder), name).split()).partition(". ")[0]
        raise InputError(f"{name} cannot be run: {cause[:300] or type(error).__name__}") from error
