"""A row of controls that stays on the screen while what they change scrolls by."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def control_bar(columns: int) -> DeltaGenerator:
    """Return a place for up to four controls, which a phone shows two by two.

    It stays until the end of the page, tab or container that holds it. A page has one at most.
    """
    return st.container(key="asr-control-bar").grid(
        columns, min_column_width=150, key="asr-controls"
    )
