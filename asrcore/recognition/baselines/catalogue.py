"""Other people's recognisers behind our interface. Importing this module loads none of them."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from asrcore.errors import InputError

_PROCESSOR = ("config.json", "preprocessor_config.json", "tokenizer_config.json", "vocab.json")


@dataclass(frozen=True)
class Baseline:
    name: str
    summary: str
    parameters: int
    megabytes: float
    hours: float | None  # of training speech, as published
    implementation: str  # a class in asrcore.recognition.baselines
    repository: str = ""  # on the Hugging Face hub; empty if the model comes with its package
    files: tuple[str, ...] = ()

    def missing(self) -> str | None:
        """None if it is ready, or else a line on how to get it. Never touches the network."""
        if not self.repository:
            return None
        if not find_spec("transformers"):
            return f"{self.name} needs the baselines extra: pip install 'transformers>=5'"
        if not self._folder():
            return f"{self.name} is not on this machine yet: asrcore download {self.name}"
        return None

    def download(self) -> Path | None:
        """Fetch the model, with progress on standard error, unless it is here already."""
        if not self.repository:
            return None
        if not find_spec("transformers"):
            raise InputError(self.missing())
        from huggingface_hub import hf_hub_download

        try:
            for name in () if self._folder() else self.files:
                hf_hub_download(self.repository, name)
        except Exception as error:  # the hub's client raises many kinds for "not reachable"
            raise InputError(
                f"{self.name}: could not get {self.repository} from huggingface.co "
                f"({type(error).__name__}); when online, run: asrcore download {self.name}"
            ) from error
        return self._folder()

    def load(self, device: str | None = None) -> Any:
        folder = self.download()
        build = resolve_name(f"asrcore.recognition.baselines.{self.implementation}")
        return build(folder, device) if folder else build()

    def _folder(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = [try_to_load_from_cache(self.repository, name) for name in self.files]
        return Path(str(found[0])).parent if all(isinstance(f, str) for f in found) else None


BASELINES = {
    baseline.name: baseline
    for baseline in (
        Baseline(
            "pocketsphinx",
            "CMU's GMM-HMM with a word trigram: how it was done before neural networks",
            parameters=2_387_712,  # 42 × 3 × 128 Gaussians of 13, and 5,126 × 3 × 128 weights
            megabytes=37,
            hours=None,
            implementation="sphinx:PocketSphinx",
        ),
        Baseline(
            "wav2vec2",
            "Meta's wav2vec 2.0 Base: a transformer with CTC, trained on all of LibriSpeech",
            parameters=94_396_320,
            megabytes=378,
            hours=960,
            implementation="wav2vec2:Wav2Vec2",
            repository="facebook/wav2vec2-base-960h",
            files=(*_PROCESSOR, "model.safetensors"),
        ),
        Baseline(
            "whisper-tiny",
            "OpenAI's smallest Whisper: a transformer that writes text a token at a time",
            parameters=37_760_640,
            megabytes=151,
            hours=680_000,
            implementation="whisper:Whisper",
            repository="openai/whisper-tiny",
            files=(*_PROCESSOR, "generation_config.json", "tokenizer.json", "model.safetensors"),
        ),
    )
}
