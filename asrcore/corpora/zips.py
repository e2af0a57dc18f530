"""Read the files in a zip where they are, without unpacking anything to the disk."""

import io
import stat
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from asrcore.errors import InputError

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_MEMBER_BYTES = 2**29
MAX_MEMBERS = 200_000

_UTF8_FLAG = 0x800
_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class Zip:
    def __init__(self, name: str, source: bytes | Path) -> None:
        self.name, self._source = name, source

    def __reduce__(self) -> tuple[type["Zip"], tuple[str, bytes | Path]]:
        return Zip, (self.name, self._source)  # another process opens it for itself

    @cached_property
    def archive(self) -> zipfile.ZipFile:
        source = self._source
        try:
            return zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
        except _ERRORS as error:
            raise InputError(f"{self.name}: not a zip file, or damaged") from error

    def members(self) -> list["Member"]:
        """Return its files, or refuse a zip that would unpack to too much."""
        infos = [
            info for info in self.archive.infolist() if not info.filename.endswith(("/", "\\"))
        ]
        if len(infos) > MAX_MEMBERS:
            raise InputError(f"{self.name}: more than the limit of {MAX_MEMBERS:,} files")
        sizes = [info.file_size for info in infos]
        if sum(sizes) > MAX_UNPACKED_BYTES or max(sizes, default=0) > MAX_MEMBER_BYTES:
            limit = f"{MAX_UNPACKED_BYTES >> 30} GB in all and {MAX_MEMBER_BYTES >> 20} MB a file"
            raise InputError(f"{self.name}: unpacks to more than the limit of {limit}")
        return [Member(self, info) for info in infos]


@dataclass(frozen=True)
class Member:
    zip: Zip
    info: zipfile.ZipInfo

    @property
    def name(self) -> str:
        # macOS writes UTF-8 names without the flag that says so, and zipfile reads code page 437.
        encoding = "utf-8" if self.info.flag_bits & _UTF8_FLAG else "cp437"
        return self.info.filename.encode(encoding, errors="replace").decode(errors="replace")

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.info.external_attr >> 16)

    def read(self) -> bytes:
        try:
            with self.zip.archive.open(self.info) as file:
                return file.read(self.info.file_size)  # bounded, even if the stated size is a lie
        except _ERRORS as error:
            raise InputError(f"{self.name}: damaged or locked inside {self.zip.name}") from error
