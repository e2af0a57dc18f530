"""Receive files: in memory only, within the budget, and each of them once."""

from dataclasses import dataclass, field
from itertools import chain
from threading import Lock

import starlette.requests
import streamlit as st
from starlette.datastructures import FormData, Headers, UploadFile
from starlette.formparsers import MultiPartParser
from streamlit.runtime import Runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.stats import CacheStat
from streamlit.runtime.uploaded_file_manager import UploadedFile

from asrcore.server.budget import BUDGET, NoRoomError
from asrcore.server.uploads import Upload

_REFUSED = "application/x-no-room"  # the type of a file whose content was thrown away


@dataclass
class Inbox:
    """The state of an uploader or a recorder. Call `take`, and then draw the widget with `key`.

    Taking its files gives the widget a new key. So it comes back empty, and the browser's late
    messages about the old one, whose files are deleted, reach nothing.
    """

    name: str
    _emptied: int = 0
    _lock: Lock = field(default_factory=Lock)  # a page run can begin before the last one has ended

    @classmethod
    def named(cls, name: str) -> "Inbox":
        return st.session_state.setdefault(f"inbox-{name}", cls(name))

    @property
    def key(self) -> str:
        return f"{self.name}-{self._emptied}"

    def take(self) -> list[Upload]:
        """Return the files that have arrived, or refuse them all if there is no room.

        Store them before the next use of Streamlit, because a rerun can interrupt any such use.
        """
        with self._lock:
            value = st.session_state.get(self.key)
            arrived = value if isinstance(value, list) else [value]
            files = [file for file in arrived if isinstance(file, UploadedFile)]
            if files:
                self._emptied += 1
        uploads = [_take_from_streamlit(file) for file in files]
        for file, upload in zip(files, uploads, strict=True):
            if file.type == _REFUSED:
                raise NoRoomError(upload.name)
            BUDGET.charge(upload, len(upload.content))
        return uploads


def _take_from_streamlit(file: UploadedFile) -> Upload:
    """Return the file's content, which Streamlit would otherwise keep until the visit ends."""
    upload = Upload(file.name, file.getvalue())
    file.truncate(0)
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    return upload


class _UploadParser(MultiPartParser):
    """Keeps an arriving file in memory if it fits the budget, and otherwise only its name.

    An HTTP error would reach the visitor as a bare status code, so `Inbox` does the refusing.
    """

    spool_max_size = 0  # by default a file over 1 MB passes through the disk

    async def parse(self) -> FormData:
        most = st.get_option("server.maxUploadSize") * 2**20
        size = int(self.headers.get("content-length", most))
        with BUDGET.reserve(size) as granted:
            self._fits = granted == size
            if self._fits:
                return await super().parse()
        form = await super().parse()
        for file in form.values():
            if isinstance(file, UploadFile):
                file.headers = Headers({"content-type": _REFUSED})
        return form

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._fits:
            super().on_part_data(data, start, end)


def _bytes_not_yet_taken() -> int:
    families = Runtime.instance().uploaded_file_mgr.get_stats() if Runtime.exists() else {}
    stats = chain.from_iterable(families.values())
    return sum(stat.byte_length for stat in stats if isinstance(stat, CacheStat))


def guard_uploads() -> None:
    """Make the web server keep every upload off the disk and within the budget."""
    starlette.requests.MultiPartParser = _UploadParser  # type: ignore[misc]
    BUDGET.held_elsewhere = _bytes_not_yet_taken
