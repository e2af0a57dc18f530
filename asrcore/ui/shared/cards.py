"""Cards that lead to other pages."""

from collections.abc import Mapping

import streamlit as st


def link_cards(pages: Mapping[str, str]) -> None:
    """Draw a card for each page, given its path in pages/ and a line on what it shows."""
    grid = st.grid(4, min_column_width=230)
    for path, what in pages.items():
        with grid.container(border=True, gap="xxsmall", height="stretch"):
            st.page_link(f"pages/{path}.py", icon=":material/arrow_forward:", icon_position="right")
            st.caption(what)
