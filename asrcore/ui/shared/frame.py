"""What surrounds every page: the navigation, the address, the style sheet and errors."""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from asrcore.cores import spare_a_core
from asrcore.errors import InputError
from asrcore.server.page_turns import PAGE_TURNS
from asrcore.store import model_folders
from asrcore.ui.shared.choices import finish_page, start_page
from asrcore.ui.shared.invitation import offer_invitation, show_invitation
from asrcore.ui.shared.recording import note_recording_in_address, open_linked_example
from asrcore.ui.shared.serving import ask_no_other_host
from asrcore.ui.shared.text import NothingToShow, plain, show_error
from asrcore.ui.shared.uploads import guard_uploads
from asrcore.ui.shared.visit import current_visit

STATIC = Path(__file__).parent / "static"
_SCRIPT = (STATIC / "frame.js").read_text(encoding="utf-8")
_LIVE = "live"  # the page that takes no turn, since a speaker cannot wait

ask_no_other_host()
guard_uploads()
spare_a_core()
# A thread waits this long for the interpreter after each torch operation or socket call, whenever
# another is building a page. Python's 5 ms would add up to seconds.
sys.setswitchinterval(0.001)


def page(
    path: str, title: str, icon: str, default: bool = False, listed: bool = True
) -> StreamlitPage:
    """Return the page in pages/`path`.py, with a Material icon. Its address is the file's name."""
    return st.Page(
        f"pages/{path}.py",
        title=title,
        icon=f":material/{icon}:",
        url_path="front" if default else None,  # it stands at `/`, and leaves its name free
        default=default,
        visibility="visible" if listed else "hidden",
    )


def run_app(sections: dict[str, list[StreamlitPage]]) -> None:
    visit = current_visit()
    icon = str(STATIC / "icon.svg")
    # Unless the tab has its icon first, the navigation fetches the page's own from Google.
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=250)
    current = st.navigation(_with_address_of_default(sections), expanded=True)
    start_page()
    st.set_page_config(page_title=f"{current.title} · asrcore")
    st.logo(str(STATIC / "logo.svg"), icon_image=icon, size="large")
    st.html(STATIC / "style.css")
    st.components.v2.component("frame", js=_SCRIPT)(key="frame-script")
    invites = offer_invitation()
    _name_damaged_models()
    open_linked_example()
    try:
        with nullcontext() if current.url_path == _LIVE else PAGE_TURNS.turn(visit):
            current.run()
    except InputError as error:
        show_error(error)
    except NothingToShow as reason:
        st.info(str(reason))
    note_recording_in_address()
    finish_page()
    if invites:  # only now are the page's choices known
        show_invitation(current.url_path)


def _with_address_of_default(
    sections: dict[str, list[StreamlitPage]],
) -> dict[str, list[StreamlitPage]]:
    """Add a hidden page that leads to Transcribe. Streamlit serves a default page only at `/`."""
    forward = partial(st.switch_page, "pages/listen/transcribe.py")
    hidden = st.Page(forward, title="Transcribe", url_path="transcribe", visibility="hidden")
    return sections | {"": [*sections[""], hidden]}


def _name_damaged_models() -> None:
    """Warn of each damaged model, since the pickers leave it out."""
    _, damaged = model_folders()
    for path, damage in damaged.items():
        st.sidebar.warning(plain(damage.replace(str(path), f"Model {path.name}")))
