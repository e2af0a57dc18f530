"""Tie a Streamlit session to its `Visit`, and show a job's progress while the page waits."""

from collections.abc import Callable
from contextvars import ContextVar
from threading import Thread
from typing import TypeVar

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from asrcore.server.visits import Visit, Visits
from asrcore.server.work_queue import QUEUE, Job

_REDRAW_SECONDS = 0.25  # of the bar; a result is returned the moment that it is ready

_visits = Visits()
Thread(target=_visits.sweep_forever, name="visits", daemon=True).start()
_outside_a_page: ContextVar[Visit | None] = ContextVar("visit", default=None)

T = TypeVar("T")


class _StreamlitSession:
    def __init__(self, session_id: str) -> None:
        self.grace_seconds: float = st.get_option("server.disconnectedSessionTTL")
        self._id = session_id
        self._runtime = Runtime.instance()
        self._session = self._runtime.get_app_session(session_id)

    def is_connected(self) -> bool:
        return self._runtime.is_active_session(self._id)

    def close(self) -> None:
        self._runtime.mark_session_nonresumable(self._id)
        if self._session:
            self._session.shutdown()  # drops its uploads, its players' sound and its downloads
            self._session.session_state.clear()


def current_visit() -> Visit:
    if visit := _outside_a_page.get():
        return visit
    if "visit" not in st.session_state:
        visit = st.session_state["visit"] = Visit()
        if context := get_script_run_ctx():
            _visits.add(visit, _StreamlitSession(context.session_id))
    return st.session_state["visit"]


def has_company() -> bool:
    """Return whether more than one visitor is connected."""
    return _visits.connected() > 1


def as_this_visitor(work: Callable[[], T]) -> Callable[[], T]:
    """Wrap work that Streamlit will call outside any page run, such as making a download."""
    visit = current_visit()

    def run() -> T:
        before = _outside_a_page.set(visit)
        try:
            return work()
        finally:
            _outside_a_page.reset(before)

    return run


def wait_for(job: Job[T]) -> T:
    """Show the job's place and progress until it ends. A rerun ends the wait, but not the job."""
    if not _outside_a_page.get() and not job.wait(_REDRAW_SECONDS):
        bar = st.progress(job.fraction or 0.0, QUEUE.status(job))
        while not job.wait(_REDRAW_SECONDS):
            bar.progress(job.fraction or 0.0, QUEUE.status(job))
        bar.empty()
    return job.result()
