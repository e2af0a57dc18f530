"""Show words. Whatever a user typed or named stays text here, never Markdown or HTML."""

import re
from collections.abc import Sequence
from html import escape

import streamlit as st

from asrcore.language.error_rates import Edit, ErrorCounts, compare_texts
from asrcore.ui.shared.visitors import without_server_paths

WER_HELP = "Word error rate: substituted, deleted and inserted words, divided by the words said."
CER_HELP = "Character error rate: the same count over letters and spaces."
_MOST_COLUMNS = 10_000  # about an hour of speech, and 1 MB for the browser


class NothingToShow(Exception):
    """Ends a page early, with a line on what it needs. Unlike `st.stop`, the frame goes on."""


def plain(text: object) -> str:
    """Return the text escaped for wherever Streamlit reads Markdown, as in labels and captions."""
    line = " ".join(without_server_paths(str(text)).split())
    # Links and :emoji: are found after backslashes are read, so an invisible joiner breaks them.
    broken = re.sub(r"(?i)([:@]|www(?=\.))(?=\S)", "\\1\u2060", line)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", broken)


def show_error(problem: object) -> None:
    st.error(plain(problem), icon=":material/error:")


def heading(title: str, lead: str) -> None:
    """Show a page's title, and a sentence on what it shows."""
    st.title(title, anchor=False)
    with st.container(key="lead"):
        st.markdown(lead)


def big_text(text: str) -> None:
    """Show a transcript, large enough for the back row."""
    st.html(f'<p class="asr-transcript">{escape(text)}</p>')


def show_diff(edits: Sequence[Edit]) -> None:
    """Show the reference above the hypothesis, for words or phonemes, with each error marked."""
    columns = "".join(
        f'<span class="asr-{edit.kind}" title="{edit.kind}">'
        f"<span>{escape(edit.reference or '·')}</span> "
        f"<span>{escape(edit.hypothesis or '·')}</span></span> "
        for edit in edits[:_MOST_COLUMNS]
    )
    if len(edits) > _MOST_COLUMNS:
        columns += f"… and {len(edits) - _MOST_COLUMNS:,} more, which are counted too"
    counts = ErrorCounts.of(edits)
    st.html(
        '<div class="asr-diff"><span class="asr-sides"><span>said</span><span>heard</span></span>'
        f'{columns}</div><p class="asr-key">'
        f'<span class="asr-substitution">{counts.substitutions} substituted</span>'
        f'<span class="asr-deletion">{counts.deletions} deleted</span>'
        f'<span class="asr-insertion">{counts.insertions} inserted</span></p>'
    )


def word_diff(reference: str, hypothesis: str, language: str = "en") -> None:
    """Normalise two texts and show their differences, with WER and CER beside them."""
    errors = compare_texts(reference, hypothesis, language)
    with st.container(horizontal=True, gap="medium"):
        with st.container(height=260 if len(errors.edits) > 120 else "content", border=False):
            show_diff(errors.edits)
        error_rates(errors.words.rate, errors.characters.rate)


def titled_diff(title: str, reference: str, hypothesis: str, language: str = "en") -> None:
    """Show the differences under a line of Markdown and the WER, for a narrow column."""
    if not reference.strip():
        st.markdown(f"{title} {plain(hypothesis)}")
        return
    errors = compare_texts(reference, hypothesis, language)
    st.markdown(f"{title} WER **{errors.words.rate:.0%}**")
    show_diff(errors.edits)


def error_rates(wer: float, cer: float) -> None:
    with st.container(horizontal=True, width=220):
        st.metric("WER", f"{wer:.1%}", help=WER_HELP, width=100)
        st.metric("CER", f"{cer:.1%}", help=CER_HELP, width=100)
