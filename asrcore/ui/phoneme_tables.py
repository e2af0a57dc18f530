"""The talk's tables, and ours in the same form."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from asrcore.ui.output import table

_HEADINGS = {
    "stage": "Stage",
    "alpha": "α",
    "look_ahead": "Look-ahead (frames)",
    "steadiness": "Steadiness",
    "correct": "Correct",
    "insertions": "Insertions",
    "deletions": "Deletions",
    "substitutions": "Substitutions",
    "total": "Total errors",
    "talk_insertions": "Talk: insertions",
    "talk_total": "Talk: total",
    "frame_accuracy": "Frames right",
    "speech_frame_accuracy": "…without silence",
    "chain_wer": "Word errors",
}
_NOT_RATES = ("stage", "alpha", "look_ahead", "steadiness")

# As printed in the talk. Its last stage started from another run of the HMM, at 31.2%.
TALK = [
    dict(
        zip(
            ("stage", "correct", "insertions", "deletions", "substitutions", "total"),
            row,
            strict=True,
        )
    )
    for row in [
        ("raw", 0.799, 0.461, 0.176, 0.025, 0.662),
        ("hmm", 0.728, 0.037, 0.212, 0.060, 0.309),
        ("elman-1", 0.748, 0.235, 0.214, 0.038, 0.487),
        ("elman-2", 0.751, 0.219, 0.211, 0.038, 0.468),
        ("hmm + rule", 0.807, 0.033, 0.148, 0.045, 0.226),
    ]
]


def stage_table(rows: Sequence[Mapping[str, Any]], name: str) -> None:
    frame = pd.DataFrame(rows).reindex(columns=list(_HEADINGS)).dropna(axis="columns", how="all")
    rates = [key for key in frame if key not in _NOT_RATES]
    frame[rates] = (100 * frame[rates].astype(float)).round(1)
    formats = {_HEADINGS[key]: st.column_config.NumberColumn(format="%.1f%%") for key in rates}
    table(
        frame.rename(columns=_HEADINGS),
        name,
        column_config=formats,
        placeholder="",
        height="content",
    )


def beside_the_talk(scores: Mapping[str, Any] | None) -> None:
    ours, theirs = st.container(), st.container()
    if scores:
        talk = {row["stage"]: {f"talk_{key}": row[key] for key in row} for row in TALK}
        ours.markdown(
            f"**Ours**: {int(scores['utterances'])} utterances of unseen speakers, 39 phones"
        )
        with ours:
            stage_table(
                [row | talk.get(row["stage"], {}) for row in scores["stages"]], "our-stages"
            )
    with theirs:
        st.markdown("**The talk**: TIMIT, 61 phones")
        stage_table(TALK, "talk-stages")
    st.caption(
        "The corpora and phone sets differ, and 61 phones are harder than 39: compare what each "
        "stage removes, not the figures themselves. The talk's deletions and substitutions look "
        "swapped. Our true labels come from a forced aligner; TIMIT's were made by people."
    )
