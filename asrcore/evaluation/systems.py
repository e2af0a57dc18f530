"""Facts about a model that belong beside its scores: its size, and what it has heard."""

import hashlib
import math
from pathlib import Path

from safetensors import safe_open

from asrcore.corpora.corpus import Corpus
from asrcore.evaluation.scores import System
from asrcore.pretrained import WHISPER, WHISPER_HOURS, WhisperWeights
from asrcore.recognition import beam_settings
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.word_search import language_model as language
from asrcore.registry import front_end_kind
from asrcore.store import TRAINED_ON, WEIGHTS, ModelFolder, find_model


def describe(model: str, decoder: str) -> System:
    if outside := BASELINES.get(model):
        facts = outside.parameters, outside.megabytes, outside.hours
        return System(model, decoder, "pretrained", *facts, outside.repository or model)
    folder = find_model(model)
    run, features = folder.config["run"], folder.recipe.get("features", {})
    parameters, hours = run["parameters"], run.get("hours") or 0
    size = (folder.path / WEIGHTS).stat().st_size
    borrows = front_end_kind(features).pretrained
    if borrows and (encoder := WhisperWeights(features.get("encoder", WHISPER)).find()):
        borrowed = _encoder_parameters(encoder)
        parameters, size = parameters + borrowed, size + 4 * borrowed
        hours += WHISPER_HOURS
    kind = "pretrained" if borrows else "scratch"
    facts = parameters, round(size / 1e6, 1), round(hours, 1)
    return System(folder.name, decoder, kind, *facts, _fingerprint(folder, decoder))  # type: ignore[arg-type]


def overlap(model: str, corpus: Corpus) -> list[str]:
    """The utterances that the model trained on, under their own id or their file's name."""
    if model in BASELINES or not ((folder := find_model(model)).path / TRAINED_ON).exists():
        return []
    seen = folder.trained_on()
    return [u.id for u in corpus.utterances if not seen.isdisjoint(_names(u.id, u.audio))]


def _names(key: str, audio: Path) -> set[str]:
    # An id is the end of a path, and how much of the path depends on the corpus's layout.
    return {key, audio.stem, f"{audio.parent.name}/{audio.stem}"}


def _encoder_parameters(weights: Path) -> int:
    with safe_open(weights, "np") as file:
        names = [name for name in file.keys() if ".encoder." in name]  # noqa: SIM118
        learnt = (name for name in names if "embed_positions" not in name)
        return sum(math.prod(file.get_slice(name).get_shape()) for name in learnt)


def _fingerprint(folder: ModelFolder, decoder: str) -> str:
    files = [folder.path / WEIGHTS]
    if decoder != "greedy":
        files += [folder.path / beam_settings.FILE, language.SHIPPED_LANGUAGE_MODEL / language.FILE]
    digest = hashlib.sha256()
    for file in filter(Path.exists, files):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
