"""The talk's tables, and ours in the same form."""

from collections.abc import Mapping, Sequence

import streamlit as st

from asrcore.studies.delft_phonemes import (
    RATES,
    TALK,
    Row,
    stage_findings,
    stage_frame,
    with_the_talk,
)
from asrcore.ui.shared.output import table


def stage_table(rows: Sequence[Row], name: str, about: Mapping[str, str]) -> None:
    formats = dict.fromkeys(RATES.values(), st.column_config.NumberColumn(format="%.1f%%"))
    formats["Stage"] = st.column_config.TextColumn(width=140, pinned=True)
    table(stage_frame(rows), name, about, column_config=formats, placeholder="", height="content")


def beside_the_talk(scores: Row | None, model: str) -> None:
    if scores:
        st.markdown(
            f"**Ours**: {int(scores['utterances'])} utterances of unseen speakers, 39 phones"
        )
        about = {"Test set": str(scores["corpus"]), "Model": model}
        stage_table(with_the_talk(scores["stages"]), "errors-by-stage", about)
        st.markdown(" ".join(stage_findings(scores["stages"])))
    st.markdown("**The talk**: TIMIT, 61 phones")
    stage_table(TALK, "published-errors-by-stage", {"Test set": "TIMIT", "Model": "Recnet"})
    st.caption(
        "The corpora and phone sets differ, and 61 phones are harder than 39: compare what each "
        "stage removes, not the figures themselves. The talk's deletions and substitutions look "
        "swapped. Our true labels come from a forced aligner; TIMIT's were made by people."
    )
