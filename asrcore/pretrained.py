"""Find or fetch weights that asrcore uses but does not ship. Imports no torch."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from asrcore.errors import InputError

WHISPER = "openai/whisper-base"
WHISPER_MEGABYTES = 290
WHISPER_HOURS = 680_000  # of speech, for every size of Whisper
WHISPER_CREDIT = f"The encoder is OpenAI's, and has heard {WHISPER_HOURS:,} hours of speech."
WEIGHTS = "model.safetensors"
VOCABULARY = "vocab.json"

# Other programs share the hub's cache and may move its `main`, so ours are asked for by commit.
REVISIONS = {
    WHISPER: "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "nvidia/parakeet-ctc-0.6b": "ad09ba1cc62743fbc9814de5d2016fca9096485a",
}


@dataclass(frozen=True)
class HubFiles:
    """Some files of a model on the Hugging Face hub."""

    repository: str
    files: tuple[str, ...]

    def find(self) -> Path | None:
        """Return the folder that holds them all, if there is one. Never touches the network."""
        from huggingface_hub import try_to_load_from_cache

        revision = REVISIONS.get(self.repository)
        found = [try_to_load_from_cache(self.repository, f, revision=revision) for f in self.files]
        return Path(str(found[0])).parent if all(isinstance(f, str) for f in found) else None

    def megabytes(self) -> float:
        """Ask the hub for the size of the files that are not here yet."""
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        revision = REVISIONS.get(self.repository)
        lacking = (file for file in self.files if not HubFiles(self.repository, (file,)).find())
        urls = [hf_hub_url(self.repository, file, revision=revision) for file in lacking]
        with self._reaching_the_hub():
            return sum(get_hf_file_metadata(url).size or 0 for url in urls) / 1e6

    def download(self) -> Path:
        """Download the files in their order, and return their folder."""
        from huggingface_hub import hf_hub_download

        revision = REVISIONS.get(self.repository)
        with self._reaching_the_hub():
            paths = [hf_hub_download(self.repository, f, revision=revision) for f in self.files]
        return Path(paths[0]).parent

    def fetch(self, command: str) -> Path:
        """Print the size of what is not here yet, and download it. If that fails, run `command`."""
        if folder := self.find():
            return folder
        try:
            size = f"{max(self.megabytes(), 1):,.0f} MB"
            print(f"downloading {self.repository} from huggingface.co: {size}", file=sys.stderr)
            return self.download()
        except InputError as error:
            raise InputError(f"{error}; to try again, run: {command}") from error

    @contextmanager
    def _reaching_the_hub(self) -> Iterator[None]:
        from huggingface_hub.errors import GatedRepoError

        try:
            yield
        except Exception as error:  # the hub's client lets its HTTP library's own errors through
            cause = type(error).__name__
            if isinstance(error, GatedRepoError):
                cause = "accept its terms there, and run: hf auth login"
            elif isinstance(error, OSError) and error.strerror:  # such as a full disk
                cause = error.strerror
            message = f"could not get {self.repository} from huggingface.co ({cause})"
            raise InputError(message) from error


@dataclass(frozen=True)
class WhisperWeights:
    """The Whisper model whose encoder is the front end of `whisper-rnn`.

    `source` is a folder or a name on the hub. A folder in ASRCORE_WHISPER replaces the default.
    """

    source: str = WHISPER

    @property
    def megabytes(self) -> float | None:
        return WHISPER_MEGABYTES if self.source == WHISPER else None

    def find(self) -> Path | None:
        """Return the file of weights, if it is on this machine."""
        source = self.source
        if source == WHISPER and (chosen := os.environ.get("ASRCORE_WHISPER")):
            if not (Path(chosen) / WEIGHTS).is_file():
                raise InputError(f"ASRCORE_WHISPER: there is no {WEIGHTS} in {chosen}")
            source = chosen
        folder = Path(source) if Path(source).is_dir() else HubFiles(source, (WEIGHTS,)).find()
        return folder and folder / WEIGHTS

    def vocabulary(self) -> Path | None:
        """Return the file of tokens, which only the attention decoder needs, if it is here."""
        weights = self.find() if self.source == WHISPER else None
        vocabulary = weights and weights.with_name(VOCABULARY)
        return vocabulary if vocabulary and vocabulary.is_file() else None

    def missing(self) -> str | None:
        """Return None if the weights are here, or else how to get them."""
        return None if self.find() else "needs Whisper's encoder: asrcore download whisper-encoder"

    def fetch(self) -> Path:
        """Download the weights and the vocabulary, unless they are here. Return the weights."""
        found = self.find()
        if found and found.parent != HubFiles(self.source, (WEIGHTS,)).find():
            return found  # in a folder of the user's own
        files = HubFiles(self.source, (WEIGHTS, VOCABULARY))
        return files.fetch("asrcore download whisper-encoder") / WEIGHTS


def pocketsphinx_missing() -> str | None:
    """Return None if PocketSphinx and its model are installed, or else how to get them."""
    try:
        import_module("pocketsphinx")
    except ImportError:
        return (
            "needs PocketSphinx: pip install pocketsphinx "
            "(it needs a C compiler, except on Python 3.11 and 3.13)"
        )
    return None
