"""What surrounds every page: the navigation, the style sheet, and errors shown as one line."""

from pathlib import Path

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit.navigation.page import StreamlitPage

from asrcore.cores import spare_a_core
from asrcore.errors import InputError
from asrcore.store import model_folders
from asrcore.ui.shared.text import plain, show_error

STATIC = Path(__file__).parent / "static"

# Otherwise the web server passes any upload over 1 MB through a temporary file on disk.
MultiPartParser.spool_max_size = 0
spare_a_core()


def page(path: str, title: str, icon: str, default: bool = False) -> StreamlitPage:
    """pages/`path`.py, with a Material icon. Its address is the file's name."""
    return st.Page(f"pages/{path}.py", title=title, icon=f":material/{icon}:", default=default)


def run_app(sections: dict[str, list[StreamlitPage]]) -> None:
    current = st.navigation(sections, expanded=True)
    icon = str(STATIC / "icon.svg")
    st.set_page_config(f"{current.title} · asrcore", icon, "wide", initial_sidebar_state=250)
    st.logo(str(STATIC / "logo.svg"), icon_image=icon, size="large")
    st.html(STATIC / "style.css")
    _name_damaged_models()
    try:
        current.run()
    except InputError as error:
        show_error(error)


def _name_damaged_models() -> None:
    """The pickers leave these out, and the user should know why."""
    _, damaged = model_folders()
    for path, damage in damaged.items():
        st.sidebar.warning(plain(damage.replace(str(path), f"Model {path.name}")))
