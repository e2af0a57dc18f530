"""The files of a corpus, on the disk or in memory, and how a name in a table finds one."""

import io
import os
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from asrcore.errors import InputError

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_MEMBER_BYTES = 2**29
MAX_MEMBERS = 200_000
# The text of a zip or an upload is held whole, and a small zip can unpack to a great deal of it.
MAX_TEXT_BYTES = 100 * 2**20
MAX_ROWS = 200_000
_DEEPEST = 20  # folders that count when names are compared

SOUND_SUFFIXES = {
    *(".wav", ".wave", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".webm", ".weba"),
    *(".aif", ".aiff", ".sph", ".au", ".caf", ".wma", ".amr", ".mp4", ".mov", ".mkv", ".3gp"),
}
TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".lab", ".json", ".jsonl", ".textgrid", ".phn", ".wrd"}


def as_path(name: str) -> PurePosixPath:
    """A name from a table or a zip, whichever way its slashes lean."""
    return PurePosixPath(name.strip().replace("\\", "/"))


def bare(name: str) -> str:
    """The name without an audio extension."""
    path = as_path(name)
    return str(path.with_suffix("") if path.suffix.lower() in SOUND_SUFFIXES else path)


class NameIndex:
    """Finds a file by a name that differs in case, lacks the extension, or has other outer folders.

    One path must end with the other, so `anna/1.wav` never finds `ben/1.wav`.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._by_path: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            whole, *endings = self._endings(name)
            self._by_path[whole].append(name)
            for ending in endings:
                self._by_ending[ending].append(name)

    def find(self, name: str) -> list[str]:
        """The best matches: none, one, or several when the name is ambiguous."""
        whole, *endings = self._endings(name)
        nearest_first = [self._by_path.get(whole), self._by_ending.get(whole)]
        found = next(filter(None, [*nearest_first, *map(self._by_path.get, endings)]), [])
        if name in found:
            return [name]
        suffix = as_path(name).suffix.lower()
        return [known for known in found if as_path(known).suffix.lower() == suffix] or found

    @staticmethod
    def _endings(name: str) -> list[tuple[str, ...]]:
        """The path's parts, then without its outermost folder, and so on down to the bare name."""
        # macOS stores an accented letter as two characters, and a table has it as one.
        parts = unicodedata.normalize("NFC", bare(name)).casefold().split("/")
        kept = tuple(part for part in parts if part != "..")[-_DEEPEST:] or ("",)
        return [kept[first:] for first in range(len(kept))]


class Files:
    """The files under a folder on the disk."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def paths(self) -> list[Path]:
        found = []
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if not _hidden(name)]
            found += [Path(folder, name) for name in names if not _hidden(name)]
        return sorted(found)

    def has(self, path: Path) -> bool:
        return os.path.isfile(path)

    def read(self, path: Path) -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error

    def content(self, path: Path) -> Callable[[], bytes] | None:
        """What `Utterance.content` should be."""
        return None

    def text(self, path: Path) -> str:
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise InputError(f"{path}: a workbook; save its sheet as CSV UTF-8")
        try:
            return self.read(path).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            row = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, row {row}: not UTF-8 text; save it as CSV UTF-8") from error

    def find_audio(self, name: str, folders: list[Path], origin: str) -> Path:
        """The file that a row names. If there is none, the path whose reading will say so."""
        for folder in folders:
            if self.has(path := folder / as_path(name)):
                return path
        found = self._audio_index.find(name)
        if len(found) > 1:
            raise InputError(f"{origin}: {name} could be {found[0]} or {found[1]}")
        return self.root / found[0] if found else folders[0] / as_path(name)

    @cached_property
    def _audio_index(self) -> NameIndex:
        audio = (path for path in self.paths if path.suffix.lower() not in TEXT_SUFFIXES)
        return NameIndex(path.relative_to(self.root).as_posix() for path in audio)


class HeldFiles(Files):
    """Uploaded files, zips opened in place. Nothing is written, and no name reaches the disk."""

    def __init__(self, given: Mapping[str, bytes]) -> None:
        super().__init__(Path())
        self._readers: dict[Path, Callable[[], bytes]] = {}
        self._sizes: dict[Path, int] = {}
        self._text_bytes = 0
        for name, content in given.items():
            is_zip = name.lower().endswith(".zip")
            for member, size, reader in (
                _members(name, content) if is_zip else [(name, len(content), content.__bytes__)]
            ):
                path = Path(str(as_path(member)).lstrip("/"))
                if any(map(_hidden, path.parts)):
                    continue
                if path in self._readers:
                    raise InputError(f"{path}: two files have this name")
                self._readers[path], self._sizes[path] = reader, size

    @cached_property
    def paths(self) -> list[Path]:
        return sorted(self._readers)

    def has(self, path: Path) -> bool:
        return path in self._readers

    def read(self, path: Path) -> bytes:
        if not self.has(path):
            raise InputError(f"{path}: not among the files given")
        return self._readers[path]()

    def content(self, path: Path) -> Callable[[], bytes]:
        return partial(self.read, path)

    def text(self, path: Path) -> str:
        self._text_bytes += self._sizes.get(path, 0)
        if self._text_bytes > MAX_TEXT_BYTES:
            raise InputError(f"{path}: more than the limit of {MAX_TEXT_BYTES >> 20} MB of text")
        text = super().text(path)
        if max(map(text.count, "\r\n")) > MAX_ROWS + 1:  # and a header
            raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
        return text


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def _members(name: str, content: bytes) -> list[tuple[str, int, Callable[[], bytes]]]:
    def unpack(member: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(member) as file:
                return file.read(member.file_size)  # bounded, even if the stated size is a lie
        except _ZIP_ERRORS as error:
            raise InputError(f"{member.filename}: damaged or locked inside {name}") from error

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except _ZIP_ERRORS as error:
        raise InputError(f"{name}: not a zip file, or damaged") from error
    members = [m for m in archive.infolist() if not m.filename.endswith(("/", "\\"))]
    sizes = [member.file_size for member in members]
    if len(members) > MAX_MEMBERS:
        raise InputError(f"{name}: more than the limit of {MAX_MEMBERS:,} files")
    if sum(sizes) > MAX_UNPACKED_BYTES or max(sizes, default=0) > MAX_MEMBER_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GB in all and {MAX_MEMBER_BYTES >> 20} MB a file"
        raise InputError(f"{name}: unpacks to more than the limit of {limit}")
    return [(_member_name(m), m.file_size, partial(unpack, m)) for m in members]


def _member_name(member: zipfile.ZipInfo) -> str:
    # macOS writes UTF-8 names without the flag that says so, and zipfile then reads code page 437.
    unflagged = not member.flag_bits & 0x800
    raw = member.filename.encode("cp437" if unflagged else "utf-8", errors="replace")
    return raw.decode(errors="replace")
