"""The names of recordings, as tables write them, and how one finds its file."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath, PurePosixPath

SOUND_SUFFIXES = {
    *(".wav", ".wave", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".webm", ".weba"),
    *(".aif", ".aiff", ".sph", ".au", ".caf", ".wma", ".amr", ".mp4", ".mov", ".mkv", ".3gp"),
}
_DEEPEST = 20  # folders that count when names are compared


def as_path(name: str) -> PurePosixPath:
    """Return a name from a table or a zip as a path, whichever way its slashes lean."""
    return PurePosixPath(name.strip().replace("\\", "/"))


def is_recording(path: PurePath) -> bool:
    return path.suffix.lower() in SOUND_SUFFIXES


def is_notice(path: PurePath) -> bool:
    """Return whether a text file is about the corpus, as a README is, and so no transcript."""
    return bool(re.match(r"readme|licen[sc]e|copying", path.stem, re.IGNORECASE))


def bare(name: str) -> str:
    """Return the name without an audio extension."""
    path = as_path(name)
    return str(path.with_suffix("") if is_recording(path) else path)


def folded(name: str | PurePath) -> str:
    """Return a form of the name in which its case and the coding of its accents do not count."""
    # macOS stores an accented letter as two characters, and a table has it as one.
    return unicodedata.normalize("NFC", str(name)).casefold()


class NameIndex:
    """Finds a file by a name that differs in case, lacks the extension, or has other outer folders.

    One path must end with the other, so `anna/1.wav` never finds `ben/1.wav`.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._by_path: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            whole, *endings = _endings(name)
            self._by_path[whole].append(name)
            for ending in endings:
                self._by_ending[ending].append(name)

    def find(self, name: str) -> list[str]:
        """Return the best matches: none, one, or several when the name is ambiguous."""
        whole, *endings = _endings(name)
        found = self._by_path.get(whole) or self._by_ending.get(whole)
        for ending in endings:
            found = found or self._by_path.get(ending)
        if not found:
            return []
        if name in found:
            return [name]
        suffix = as_path(name).suffix.lower()
        return [known for known in found if as_path(known).suffix.lower() == suffix] or found


def _endings(name: str) -> list[tuple[str, ...]]:
    """Return the path's parts, then those without its outermost folder, and so on to the last."""
    parts = tuple(part for part in folded(bare(name)).split("/") if part != "..")
    kept = parts[-_DEEPEST:] or ("",)
    return [kept[first:] for first in range(len(kept))]
