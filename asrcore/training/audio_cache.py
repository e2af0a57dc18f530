"""Decode a corpus once into one file of 16-bit samples that every run can map into memory."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from tqdm import tqdm

from asrcore.corpora.corpus import Utterance, read_recordings
from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.sound.audio import to_pcm
from asrcore.store import home

_VERSION = 2  # raise it when a file would be decoded differently, so that no old copy is used
_PEAK = 0.9

Pcm = NDArray[np.int16]
Entry = Sequence[int] | str  # an utterance's first and last sample, or why it has none


def cached_audio(utterances: Sequence[Utterance], name: str) -> list[Pcm | str]:
    """Return each utterance's samples, or else the reason why it has none.

    The copy is found by the content of the audio files, whatever they are called.
    """
    folder = home() / "cache" / "audio"
    folder.mkdir(parents=True, exist_ok=True)
    key = _key(utterances, name)
    samples, index = folder / f"{key}.pcm", folder / f"{key}.json"
    with FileLock(folder / f"{key}.lock"):
        entries = _read_index(index, samples)
        if entries is None:
            index.unlink(missing_ok=True)
            try:
                entries = _decode(utterances, samples, name)
                # The index is written last, so it proves that the samples are whole.
                saved = {"bytes": samples.stat().st_size, "entries": entries}
                write_whole(index, json.dumps(saved).encode())
            except OSError as error:  # a full disk's own error names no file
                raise OSError(error.errno, error.strerror, str(samples)) from error
            finally:
                if not index.exists():
                    samples.unlink(missing_ok=True)
    pcm = np.asarray(np.memmap(samples, np.int16, "r"))
    return [entry if isinstance(entry, str) else pcm[entry[0] : entry[1]] for entry in entries]


def forget_audio(utterances: Sequence[Utterance]) -> None:
    """Delete the decoded copy. Call it while the recordings themselves are still there."""
    for path in home().glob(f"cache/audio/{_key(utterances, 'recordings')}.*"):
        path.unlink()
    # Copies that were not named by their content could hold the same voice, and are never read.
    for path in home().glob("cache/*.pcm"):
        path.unlink()


def _key(utterances: Sequence[Utterance], name: str) -> str:
    bar = tqdm(utterances, f"checking {name}", unit="clip", leave=False, delay=2, disable=None)
    fingerprints = [utterance.audio_fingerprint() for utterance in bar]
    return hashlib.sha256(repr((_VERSION, fingerprints)).encode()).hexdigest()[:24]


def _read_index(index: Path, samples: Path) -> list[Entry] | None:
    """Return None unless both files are there and whole."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(index.read_bytes())
        if saved["bytes"] == samples.stat().st_size:
            return list(saved["entries"])
    return None


def _decode(utterances: Sequence[Utterance], path: Path, name: str) -> list[Entry]:
    entries: dict[Utterance, Entry] = {}
    recordings = read_recordings(utterances)
    path.unlink(missing_ok=True)  # another run may still have the old file mapped
    with open(path, "wb") as file:
        file.write(bytes(2))  # an empty file cannot be mapped
        for utterance, recording in tqdm(
            recordings, f"reading {name}", len(utterances), unit="clip", disable=None
        ):
            if isinstance(recording, InputError):
                # Only the cause is kept, since a copy of the corpus may use this file too.
                cause = str(recording).rpartition(f"{utterance.audio}: ")[2]
                entries[utterance] = f"unreadable: {cause}"
            elif recording.cut_off:
                entries[utterance] = "unreadable: the file is cut off or damaged"
            else:
                first, peak = file.tell() // 2, np.abs(recording.samples).max(initial=1e-6)
                file.write(to_pcm(recording.samples * (_PEAK / peak)).tobytes())
                entries[utterance] = first, file.tell() // 2
    return [entries[utterance] for utterance in utterances]
