"""Other people's recognisers behind our interface. Importing this module loads none of them."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from asrcore.errors import InputError
from asrcore.pretrained import WHISPER_HOURS, HubFiles, pocketsphinx_missing
from asrcore.recognition.model_info import ModelInfo

if TYPE_CHECKING:
    from asrcore.recognition.interfaces import Recogniser

_PROCESSOR = ("config.json", "preprocessor_config.json", "tokenizer_config.json", "vocab.json")


@dataclass(frozen=True)
class Baseline:
    """What is known of an outside recogniser, and how to get and load it."""

    name: str
    summary: str
    parameters: int
    megabytes: float
    hours: float | None  # of training speech, as published
    implementation: str  # a class in asrcore.recognition.baselines
    repository: str = ""  # on the Hugging Face hub; empty for the model inside PocketSphinx
    files: tuple[str, ...] = ()

    @property
    def info(self) -> ModelInfo:
        return ModelInfo(
            self.name, self.summary, "outside", self.parameters, self.hours, self.load, needs=self
        )

    def missing(self) -> str | None:
        """Return None if it is ready, or else how to get it. Never touches the network."""
        if package := self._missing_package():
            return package
        if self.repository and not HubFiles(self.repository, self.files).find():
            return f"is not on this machine yet: asrcore download {self.name}"
        return None

    def fetch(self) -> Path | None:
        """Download the model, with progress on standard error, unless it is here already."""
        if package := self._missing_package():
            raise InputError(f"{self.name} {package}")
        if not self.repository:
            return None
        return HubFiles(self.repository, self.files).fetch(f"asrcore download {self.name}")

    def _missing_package(self) -> str | None:
        if not self.repository:
            return pocketsphinx_missing()
        if not find_spec("transformers"):
            return "needs the baselines extra: pip install 'transformers>=5'"
        return None

    def load(self, device: str | None = None) -> "Recogniser":
        folder = self.fetch()
        build = resolve_name(f"asrcore.recognition.baselines.{self.implementation}")
        recogniser: Recogniser = build(self.info, folder, device) if folder else build(self.info)
        return recogniser


BASELINES = {
    baseline.name: baseline
    for baseline in (
        Baseline(
            "pocketsphinx",
            "outside baseline, CMU's GMM-HMM",
            parameters=2_387_712,  # 42 × 3 × 128 Gaussians of 13, and 5,126 × 3 × 128 weights
            megabytes=37,
            hours=None,
            implementation="sphinx:PocketSphinx",
        ),
        Baseline(
            "wav2vec2",
            "outside baseline, Meta's transformer with CTC",
            parameters=94_396_320,
            megabytes=378,
            hours=960,
            implementation="wav2vec2:Wav2Vec2",
            repository="facebook/wav2vec2-base-960h",
            files=(*_PROCESSOR, "model.safetensors"),
        ),
        Baseline(
            "whisper-tiny",
            "outside baseline, OpenAI's smallest Whisper",
            parameters=37_760_640,
            megabytes=151,
            hours=WHISPER_HOURS,
            implementation="whisper:Whisper",
            repository="openai/whisper-tiny",
            files=(*_PROCESSOR, "generation_config.json", "tokenizer.json", "model.safetensors"),
        ),
    )
}
