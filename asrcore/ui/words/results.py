"""The tables under the Words page's figure: this stream's suspects, and our measurements."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from asrcore.decoding.phoneme_runs import Run
from asrcore.decoding.pprnn.indications import Reading
from asrcore.errors import InputError
from asrcore.figures.delft import pprnn_scores
from asrcore.figures.delft.predictions import expectations, names
from asrcore.language.error_rates import count_errors
from asrcore.language.phones import NOTATIONS, Notation
from asrcore.studies import delft_words
from asrcore.studies.delft_words import Rows
from asrcore.ui.shared.output import chart, rounded_table, table

_CLOSED = (
    "A closed vocabulary is the commonest words in random order, as in the talk, which does not "
    "give the size of its own. Open is ordinary unseen text."
)


def measurements() -> dict[str, Rows] | None:
    """They lie in pprnn's folder. If that is damaged, the other predictors must still work."""
    try:
        return delft_words.word_scores()
    except InputError:
        return None


def phoneme_errors(
    said: Sequence[str], runs: Sequence[Run], mended: Sequence[Run], method: str
) -> None:
    before, after = (
        count_errors(said, names(side, NOTATIONS["ARPAbet"])).errors for side in (runs, mended)
    )
    effect = "" if method == "none" else f" before the {method}, and **{after}** after it"
    st.markdown(f"Errors in {len(said)} phonemes: **{before}**{effect}.")


def suspects(runs: Sequence[Run], reading: Reading, threshold: float, notation: Notation) -> None:
    if not (reading.e_indication > threshold).any():
        st.caption("No phoneme is above the E_indication threshold. Lower it to see suspects.")
        return
    heard = names(runs, notation)
    frame = pd.DataFrame(
        {
            "Position": range(1, len(runs) + 1),
            "After": [" ".join(heard[max(i - 4, 0) : i]) for i in range(len(runs))],
            "Came": heard,
            "Expected": expectations(reading, notation),
            "S_e": reading.s_e.round(2),
            "E_indication": reading.e_indication.round(1),
        }
    )
    st.caption("A suspect is only a surprise: the start of a rare word is one too.")
    table(frame[reading.e_indication > threshold], "suspects")


def parsing(rows: Rows) -> None:
    st.caption(f"Missed plus false boundaries per true boundary, on true phonemes. {_CLOSED}")
    chart(pprnn_scores.parsing_figure(rows))
    rounded_table(delft_words.parsing_table(rows), "parsing")


def correction(rows: Rows) -> None:
    st.caption(
        f"The networks' real output on test-clean, with 95% intervals; the figure is recnet's. "
        f"{_CLOSED} For a closed one, the output for each word is cut out of its sentence. The "
        "talk had TIMIT's 61 phones, and we have 39."
    )
    chart(pprnn_scores.correction_figure(rows))
    rounded_table(delft_words.correction_table(rows), "correction")


def detection(rows: Rows) -> None:
    st.caption(
        "Precision is the share of suspects that are wrong or follow a lost phoneme; recall, the "
        "share of such places that are suspects. The table has the mean precision over all recalls."
    )
    cases = {f"{delft_words.vocabulary(row)}, {row['model']}": row for row in reversed(rows)}
    case = st.selectbox("Vocabulary and network", cases, key="detection-case", width=340)
    chart(pprnn_scores.detection_figure(cases[case]))
    rounded_table(delft_words.detection_table(rows), "detection")
