"""The files of a corpus: under a folder on the disk, or in a zip or an upload."""

import os
from collections import deque
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from pathlib import Path

from asrcore.corpora.names import NameIndex, as_path, folded
from asrcore.corpora.zips import Zip
from asrcore.errors import InputError

# The text of a zip or an upload is held whole, and a small zip can unpack to a great deal of it.
MAX_TEXT_BYTES = 100 * 2**20
MAX_ROWS = 200_000

TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".lab", ".json", ".jsonl", ".textgrid", ".phn", ".wrd"}
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")


class Files:
    """The files under a folder on the disk, linked folders included."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.passed_over: dict[Path, str] = {}  # links and folders that `paths` could not enter
        self._hidden_folders: set[str] = set()

    @cached_property
    def paths(self) -> list[Path]:
        found = []
        followed: set[Path] = set()
        # Each folder to list, with the real places of the folders and links that led to it.
        waiting = deque([(self.root, [self.root.resolve()])])
        while waiting:
            folder, route = waiting.popleft()
            for entry in self._entries(folder):
                path = folder / entry.name
                if entry.is_symlink() and not os.path.exists(path):
                    self.passed_over[path] = "a broken link"
                elif not entry.is_dir():
                    found.append(path)
                elif not entry.is_symlink():
                    waiting.append((path, route))
                else:
                    target, places = path.resolve(), [*route, folder.resolve()]
                    leads_back = any(place.is_relative_to(target) for place in places)
                    # Folders that all link to one another would otherwise give countless routes.
                    if leads_back or (len(route) > 1 and target in followed):
                        self.passed_over[path] = "a link that leads in a circle"
                    else:
                        followed.add(target)
                        waiting.append((path, [*places, target]))
        return sorted(found)

    def has(self, path: Path) -> bool:
        return os.path.isfile(path)

    def read(self, path: Path) -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error

    def content(self, path: Path) -> Callable[[], bytes] | None:
        """Return a function that gives the file's bytes, or None if it is on the disk."""
        return None

    def text(self, path: Path) -> str:
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            raise InputError(f"{path}: a workbook; save its sheet as CSV UTF-8")
        try:
            return self.read(path).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            row = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, row {row}: not UTF-8 text; save it as CSV UTF-8") from error

    def name(self, path: Path) -> str:
        """Return the path from the root, as the account and utterance ids give it."""
        return path.relative_to(self.root).as_posix()

    def real_folder(self, folder: Path) -> Path:
        """Return the same value for a folder and for every link to it."""
        return folder.resolve()

    def hide_folders(self, names: Collection[str]) -> None:
        """Keep a loosely written name from finding a recording in a folder with one of these."""
        self._hidden_folders = set(map(folded, names))
        self.__dict__.pop("_audio_index", None)

    def find_audio(self, name: str, folders: list[Path], origin: str) -> Path:
        """Return the file that a row names, or if there is none, a path whose reading says so."""
        for folder in folders:
            if self.has(path := folder / as_path(name)):
                return path
        found = [self.root / match for match in self._audio_index.find(name)]
        found = [path for path in found if path.is_relative_to(folders[0])] or found
        if len(found) > 1:
            first, second = map(self.name, found[:2])
            raise InputError(f"{origin}: {name} could be {first} or {second}")
        return found[0] if found else folders[0] / as_path(name)

    @cached_property
    def _audio_index(self) -> NameIndex:
        names = (self.name(path) for path in self.paths if path.suffix.lower() not in TEXT_SUFFIXES)
        hidden = self._hidden_folders
        return NameIndex(name for name in names if hidden.isdisjoint(folded(name).split("/")[:-1]))

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                visible = [entry for entry in entries if not _hidden(entry.name)]
        except OSError as error:
            self.passed_over[folder] = str(error.strerror)
            return []
        return sorted(visible, key=lambda entry: entry.name)


class HeldFiles(Files):
    """Uploaded files, and the files in zips. Nothing is written, and no name reaches the disk."""

    def __init__(self, given: Mapping[str, bytes | Path]) -> None:
        """`given` has each file's bytes by name. A zip may be given by its path instead."""
        super().__init__(Path())
        self._readers: dict[Path, Callable[[], bytes]] = {}
        self._sizes: dict[Path, int] = {}
        self._text_bytes = 0
        for name, content in given.items():
            if isinstance(content, bytes) and not name.lower().endswith(".zip"):
                self._add(name, len(content), partial(bytes, content))
                continue
            for member in Zip(name, content).members():
                if member.is_link:
                    self.passed_over[_relative(member.name)] = "a link, which a zip cannot follow"
                else:
                    self._add(member.name, member.info.file_size, member.read)

    @cached_property
    def paths(self) -> list[Path]:
        return sorted(self._readers)

    def has(self, path: Path) -> bool:
        return path in self._readers

    def read(self, path: Path) -> bytes:
        return self.content(path)()

    def content(self, path: Path) -> Callable[[], bytes]:
        return self._readers.get(path) or partial(_not_given, path)

    def text(self, path: Path) -> str:
        self._text_bytes += self._sizes.get(path, 0)
        if self._text_bytes > MAX_TEXT_BYTES:
            raise InputError(f"{path}: more than the limit of {MAX_TEXT_BYTES >> 20} MB of text")
        text = super().text(path)
        if max(map(text.count, "\r\n")) > MAX_ROWS + 1:  # and a header
            raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
        return text

    def real_folder(self, folder: Path) -> Path:
        return folder

    def _add(self, name: str, size: int, reader: Callable[[], bytes]) -> None:
        path = _relative(name)
        if any(map(_hidden, path.parts)):
            return
        if path in self._readers:
            raise InputError(f"{path}: two files have this name")
        self._readers[path], self._sizes[path] = reader, size


def _relative(name: str) -> Path:
    return Path(str(as_path(name)).lstrip("/"))


def _not_given(path: Path) -> bytes:
    raise InputError(f"{path}: not among the files given")


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"
