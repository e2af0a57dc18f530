"""Decode a corpus once into one file of 16-bit samples that every run can map into memory."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from tqdm import tqdm

from asrcore.corpora.corpus import Utterance
from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.sound.audio import to_pcm
from asrcore.store import home

Pcm = NDArray[np.int16]


def cached_audio(utterances: Sequence[Utterance], name: str) -> list[Pcm | str]:
    """Each utterance's samples, or else the reason why it has none."""
    folder = home() / "cache"
    folder.mkdir(parents=True, exist_ok=True)
    key = _key(utterances)
    samples, index = folder / f"{key}.pcm", folder / f"{key}.json"
    with FileLock(folder / f"{key}.lock"):
        # The index is written last, so it proves that the samples are whole.
        if not (index.exists() and samples.exists()):
            index.unlink(missing_ok=True)
            write_whole(index, json.dumps(_decode(utterances, samples, name)).encode())
    pcm = np.asarray(np.memmap(samples, np.int16, "r"))
    return [e if isinstance(e, str) else pcm[e[0] : e[1]] for e in json.loads(index.read_bytes())]


def forget_audio(utterances: Sequence[Utterance]) -> None:
    """Delete the decoded copy. Call it while the recordings themselves are still there."""
    for path in home().glob(f"cache/{_key(utterances)}.*"):
        path.unlink()


def _key(utterances: Sequence[Utterance]) -> str:
    return hashlib.sha256(repr([_identity(u) for u in utterances]).encode()).hexdigest()[:24]


def _identity(utterance: Utterance) -> tuple[object, ...]:
    # Audio inside a zip changes when the zip does.
    file = next(
        (p.stat() for p in (utterance.audio, *utterance.audio.parents) if p.is_file()), None
    )
    changed = file and (file.st_size, file.st_mtime_ns)
    return str(utterance.audio), changed, utterance.start, utterance.end


def _decode(utterances: Sequence[Utterance], path: Path, name: str) -> list[tuple[int, int] | str]:
    whole = None
    entries: list[tuple[int, int] | str] = []
    with open(path, "wb") as file:
        file.write(bytes(2))  # an empty file cannot be mapped
        for utterance in tqdm(utterances, f"reading {name}", unit="clip", disable=None):
            try:
                if not whole or whole.name != str(utterance.audio):  # neighbours may share a file
                    whole = utterance.read_whole()
                recording = utterance.cut_from(whole)
            except InputError as error:
                entries.append("unreadable: " + str(error).split(f"{utterance.audio}: ")[-1])
                continue
            if recording.cut_off and utterance.end is None:
                entries.append("unreadable: the file is cut off or damaged")
                continue
            start, peak = file.tell() // 2, np.abs(recording.samples).max(initial=1e-6)
            file.write(to_pcm(recording.samples * (0.9 / peak)).tobytes())
            entries.append((start, file.tell() // 2))
    return entries
