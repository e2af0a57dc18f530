"""Show an adapted model beside its parent. The sentences are private, so this is for the host."""

from collections.abc import Hashable
from math import sqrt
from pathlib import Path

import streamlit as st

from asrcore.figures.recognition import side_by_side
from asrcore.language.error_rates import ErrorCounts
from asrcore.sound.audio import Recording
from asrcore.store import ModelFolder
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.player import player
from asrcore.ui.shared.text import CER_HELP, WER_HELP, plain, show_diff
from asrcore.workbench.before_and_after import Comparison, other_voices
from asrcore.workbench.corpora import own_corpora
from asrcore.workbench.phrases import HELD_OUT, PhraseSet
from asrcore.workbench.runs import OwnRun

Version = tuple[str, Hashable]  # from `models.version`


def show_before_and_after(run: OwnRun, voice: PhraseSet) -> None:
    decoder = controls.one_of(
        "voice-decoder",
        "Decoder",
        ("greedy", "beam"),
        widget=controls.buttons,
        help="Greedy shows the network alone. The beam search adds a language model.",
    )
    versions = models.version(run.parent), models.version(run.name)
    own, source, others = _compare(*versions, run.path, voice.path, decoder, tuple(own_corpora()))
    with st.grid(2, min_column_width=300):
        _show_rates("Your voice", f"{len(own.utterances)} sentences held out", own)
        _show_rates("The price: other voices", source, others)

    position = controls.one_of(
        "voice-sentence",
        "Held-out sentence",
        range(len(own.utterances)),
        format_func=lambda i: own.utterances[i].text,
        scope=Scope(run.name, shareable=False),
    )
    with st.grid(2, min_column_width=300):
        for title, errors in (("Before", own.before[position]), ("After", own.after[position])):
            with st.container(gap="xsmall"):
                st.markdown(f"**{title}**")
                show_diff(errors.edits)
    clip: Recording = own.utterances[position].read()
    every_symbol = controls.toggle("every-symbol", "Show every symbol")
    outputs = {name: models.emissions(name, clip) for name in (run.parent, run.name)}
    player(clip, side_by_side(clip, 0, outputs, every_symbol))


@st.cache_resource(max_entries=8, show_spinner="Listening before and after…")
def _compare(
    parent: Version, child: Version, folder: Path, voice: Path, decoder: str, corpora: Hashable
) -> tuple[Comparison, str, Comparison]:
    """Return the comparisons on the voice and on others. `corpora` only keys the cache."""
    pair = models.recogniser(parent[0]), models.recogniser(child[0])
    source, others = other_voices(ModelFolder(folder))
    own = Comparison.of(*pair, PhraseSet(voice).utterances(HELD_OUT), decoder)
    return own, source, Comparison.of(*pair, others, decoder)


def _show_rates(title: str, source: str, comparison: Comparison) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{title}**")
        with st.container(horizontal=True, gap="medium"):
            _show_change("WER", *comparison.words, WER_HELP)
            _show_change("CER", *comparison.characters, CER_HELP)
        words = comparison.words[0].reference_length
        st.caption(plain(f"On {source}: {words} words, so one word is {100 / words:.1f} points."))


def _show_change(label: str, before: ErrorCounts, after: ErrorCounts, explanation: str) -> None:
    change = 100 * (after.rate - before.rate)
    # Errors come and go by chance, by about the square root of their number.
    is_clear = abs(after.errors - before.errors) > 2 * sqrt(before.errors + after.errors)
    verdict = f"{change:+.1f} points" + ("" if is_clear else ", within chance")
    st.metric(
        label,
        f"{before.rate:.0%} → {after.rate:.0%}",
        verdict if change else "no change",
        delta_color="inverse" if is_clear else "off",
        delta_arrow="auto" if change else "off",
        help=explanation,
        width="content",
    )
