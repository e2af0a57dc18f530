"""Find the utterances of a test set that a model was trained on.

A model's folder lists its training utterances by id, and by the hash of their audio unless it is
an older one. A hash finds a recording under any name. An id finds it in any audio format, but
proves something only if it comes from a public corpus, whose names are unique.
"""

import math
import re
from collections import defaultdict
from pathlib import PurePosixPath

from asrcore.corpora.corpus import AUDIO_KEY, Corpus, Utterance
from asrcore.corpora.names import bare
from asrcore.store import TRAINED_ON, ModelFolder

# Each matches the end of a path without its extension. Its groups name the recording.
_PUBLIC_NAMES = re.compile(
    r"""(?:^|/)(?:
        (\d+-\d{3,}-\d{4})                                             # LibriSpeech
      | (common_voice_[\w-]+_\d+)                                      # Common Voice 2 and later
      | (cv-(?:valid|other)-(?:train|dev|test))/(sample-\d+)           # Common Voice 1
      | (?:cmu_us_)?([a-z]+)(?:_arctic)?(?:/wav)?/(arctic_[ab]\d{4})   # CMU ARCTIC, by speaker
      | ((?:an|cen)\d+-[mf][a-z]{3}\d?-b)                              # AN4
    )$""",
    re.VERBOSE,
)
_LARGE_NUMBER = re.compile(r"[1-9]\d{4}")
_ROUNDING = 0.02  # seconds by which two segments may overlap and only be neighbours


def training_overlap(folder: ModelFolder | None, corpus: Corpus) -> tuple[set[str], set[str]]:
    """Return the ids of utterances that the model trained on, and of those that it may have."""
    if folder is None or not (folder.path / TRAINED_ON).exists():
        return set(), set()
    lines = folder.trained_on()
    ids = {_recording_name(line, folder) for line in lines if not line.startswith(AUDIO_KEY)}
    public_names = set(filter(None, map(_public_name, ids)))
    spans = folder.read(TRAINED_ON, lambda _: _spans_by_digest(lines))
    # Where there are hashes, a name that merely is the same says nothing.
    own_names = set() if spans else set(filter(None, map(_own_name, ids)))

    certain, possible = set(), set()
    for utterance in corpus.utterances:
        names = bare(utterance.audio.as_posix()), utterance.id
        if public_names.intersection(map(_public_name, names)) or _in_spans(utterance, spans):
            certain.add(utterance.id)
        elif own_names.intersection(map(_own_name, names)):
            possible.add(utterance.id)
    return certain, possible


def _recording_name(key: str, folder: ModelFolder) -> str:
    """Return a training id without the start time that marks a segment."""
    # The shipped models' corpus "common-voice-1" is part of cv-valid-train, in a folder "clips".
    if "common-voice-1" in folder.config["run"].get("corpora", ()):
        key = re.sub(r"^clips/(?=sample-)", "cv-valid-train/", key)
    return re.sub(r"@[\d.]+$", "", key)


def _public_name(path: str) -> str | None:
    match = _PUBLIC_NAMES.search(path.replace("common-voice-1/clips/", "cv-valid-train/"))
    return "/".join(filter(None, match.groups())) if match else None


def _own_name(path: str) -> str | None:
    """Return the file's name, unless it is one like "7" or "clip_007", which any corpus may use."""
    name = PurePosixPath(path).name
    is_numbered = name[-1:].isdigit() and not _LARGE_NUMBER.search(name)
    return None if is_numbered or _public_name(path) else name


def _spans_by_digest(lines: set[str]) -> dict[str, list[tuple[float, float]]]:
    spans = defaultdict(list)
    for line in lines:
        if line.startswith(AUDIO_KEY):
            digest, start, end = line.removeprefix(AUDIO_KEY).split(" ")
            spans[digest].append((float(start), float(end)))
    return dict(spans)


def _in_spans(utterance: Utterance, spans: dict[str, list[tuple[float, float]]]) -> bool:
    """Return whether any of the utterance's sound lies in one of the training spans."""
    if not spans:
        return False
    return any(
        min(end, utterance.end or math.inf) - max(start, utterance.start) > _ROUNDING
        for start, end in spans.get(utterance.file.digest(), ())
    )
