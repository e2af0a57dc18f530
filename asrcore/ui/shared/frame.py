"""What surrounds every page: the navigation, the style sheet, and errors shown as one line."""

from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from asrcore.cores import spare_a_core
from asrcore.errors import InputError
from asrcore.store import model_folders
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.uploads import guard_uploads
from asrcore.ui.shared.visit import current_visit

STATIC = Path(__file__).parent / "static"

guard_uploads()
spare_a_core()


def page(path: str, title: str, icon: str, default: bool = False) -> StreamlitPage:
    """Return the page in pages/`path`.py, with a Material icon. Its address is the file's name."""
    return st.Page(f"pages/{path}.py", title=title, icon=f":material/{icon}:", default=default)


def run_app(sections: dict[str, list[StreamlitPage]]) -> None:
    current_visit()
    icon = str(STATIC / "icon.svg")
    # Unless the tab has its icon first, the navigation fetches the page's own from Google.
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=250)
    current = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{current.title} · asrcore")
    st.logo(str(STATIC / "logo.svg"), icon_image=icon, size="large")
    st.html(STATIC / "style.css")
    _name_damaged_models()
    try:
        current.run()
    except InputError as error:
        show_error(error)


def _name_damaged_models() -> None:
    """Warn of each damaged model, since the pickers leave it out."""
    _, damaged = model_folders()
    for path, damage in damaged.items():
        st.sidebar.warning(plain(damage.replace(str(path), f"Model {path.name}")))
