"""The dialog that the teacher projects: the address, its QR code, and the way past the warning."""

from html import escape
from pathlib import Path
from urllib.parse import urlencode

import segno
import streamlit as st

from asrcore.server.addresses import proxy_url
from asrcore.ui.shared import controls, serving
from asrcore.ui.shared.choices import PRIVATE, choices
from asrcore.ui.shared.visitors import is_host

_STYLE = Path(__file__).parent / "static" / "invitation.css"
_FRONT, _HERE = "The front page", "This page, with my choices"
_LONGEST_IN_CODE = 500  # characters; a finer code cannot be scanned from across a room


def offer_invitation() -> bool:
    """Draw the sidebar's button for whoever may be the teacher, and return True on a click."""
    if not (serving.serves_others() and (is_host() or proxy_url())):
        return False
    return st.sidebar.button("Invite the class", icon=":material/qr_code_2:", width="stretch")


@st.dialog("Join the class", width="large")
def show_invitation(page_path: str) -> None:
    """Show the way to the front page, or to the page at `page_path` as it has just been drawn."""
    urls = serving.class_urls()
    if not urls:
        st.warning(serving.NO_NETWORK)
        return
    st.html(_STYLE)
    poster = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        target = controls.one_of(
            "invite-to", "Lead to", [_FRONT, _HERE], widget=controls.buttons, scope=PRIVATE
        )
        front = urls[0]
        if len(urls) > 1:
            front = controls.one_of("invite-by", "Network", urls, scope=PRIVATE, width=300)
    link = front
    if target == _HERE:
        link = _link_to_page(front + page_path)
        st.code(link, language=None, wrap_lines=True)
        if len(link) > _LONGEST_IN_CODE:
            st.caption("These choices are too long for a code, so it leads to the page alone.")
            link = front + page_path
    poster.html(_poster(front, link))
    if not front.startswith("https:"):
        st.caption(serving.NO_MICROPHONE)


def _link_to_page(url: str) -> str:
    chosen = dict(choices().address)
    if chosen.get("example") == "private":
        del chosen["example"]
        st.caption("Your own recording is not shared, so the class gets the first example.")
    return f"{url}?{urlencode(chosen)}" if chosen else url


def _poster(front: str, link: str) -> str:
    """Return the HTML of the code for `link`, beside the shorter address that is to be typed."""
    code = segno.make_qr(link).svg_data_uri(light="white", omitsize=True)
    advice = ""
    if fingerprint := serving.own_fingerprint():
        ways = serving.WAYS_PAST_THE_WARNING.items()
        rows = "".join(f"<dt>{browser}</dt><dd>{steps}</dd>" for browser, steps in ways)
        advice = (
            f"<p>{serving.WARNING_EXPECTED}</p><dl>{rows}</dl>"
            f"<small>The certificate's SHA-256 fingerprint is {fingerprint}</small>"
        )
    typed = escape(front.rstrip("/"))
    return (
        f'<div class="asr-invitation"><p class="asr-address" style="--letters: {len(typed)}">'
        f'{typed}</p><img src="{escape(code)}" alt="QR code for {escape(link)}">'
        f"<div><p>Scan the code, or type the whole address.</p>{advice}</div></div>"
    )
