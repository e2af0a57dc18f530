"""Find or fetch the Whisper encoder that `whisper-rnn` listens through. Imports no torch."""

import os
from pathlib import Path

from asrcore.errors import InputError

WHISPER = "openai/whisper-base"
FILE = "model.safetensors"


def find_encoder(source: str = WHISPER) -> Path | None:
    """The weights on this machine, without touching the network.

    `source` is a folder or a name on the model hub. The folder in ASRCORE_WHISPER stands in for
    the default one.
    """
    from huggingface_hub import try_to_load_from_cache

    if source == WHISPER and (folder := os.environ.get("ASRCORE_WHISPER")):
        if not (Path(folder) / FILE).is_file():
            raise InputError(f"ASRCORE_WHISPER: there is no {FILE} in {folder}")
        source = folder
    if Path(source).is_dir():
        return Path(source) / FILE
    cached = try_to_load_from_cache(source, FILE)
    return Path(cached) if isinstance(cached, str) else None


def download_encoder(source: str = WHISPER) -> Path:
    """Fetch the weights unless they are here already, with a progress bar on standard error."""
    from huggingface_hub import hf_hub_download

    try:
        return find_encoder(source) or Path(hf_hub_download(source, FILE))
    except InputError:
        raise
    except Exception as error:  # the hub client lets its HTTP library's own errors through
        raise InputError(
            f"could not download {source} ({type(error).__name__}); "
            "try `asrcore download whisper-encoder` when there is a network"
        ) from error
