"""The Words page's results: this input's words and suspects, and the saved measurements."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import Run
from asrcore.decoding.pprnn.indications import Reading
from asrcore.decoding.pprnn.joint import SUSPECT
from asrcore.errors import InputError
from asrcore.figures.delft import pprnn_scores
from asrcore.figures.delft.predictions import expectations, names
from asrcore.language.error_rates import count_errors
from asrcore.language.phones import Notation
from asrcore.recognition.chain import Chain
from asrcore.recognition.delft.predictor import Thresholds
from asrcore.recognition.results import Word
from asrcore.sound.audio import Recording
from asrcore.studies import delft_words
from asrcore.studies.delft_words import Rows
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart, rounded_table, table
from asrcore.ui.shared.text import NothingToShow

_TEST_SET = {"Test set": "test-clean"}
_CLOSED = (
    "A closed vocabulary is the commonest words in random order, as in the talk, which does not "
    "give the size of its own. Open is ordinary unseen text."
)


def measurements() -> dict[str, Rows] | None:
    """Return the saved measurements, or None if pprnn's folder, which holds them, is damaged."""
    try:
        return delft_words.word_scores()
    except InputError:
        return None


def saved(name: str) -> Rows:
    if not (scores := measurements()):
        raise NothingToShow(
            "No measurements are installed. `docs/words.md` shows how to make them."
        )
    return scores[name]


def remembered(
    clip: Recording, chain: Chain, thresholds: Thresholds
) -> tuple[list[Run], Sequence[Word]]:
    """Return the corrected phonemes and the words, computed only if their own settings changed."""
    model = models.version(chain.model.name)
    rule = (thresholds.e_indication, thresholds.gain) if chain.correction == "rule" else None
    key = (model, chain.stage, models.version(chain.corrector.name), rule)
    runs = remember(clip, key, lambda: chain.runs)
    weights = (thresholds.language_weight, thresholds.word_bonus)
    return runs, remember(clip, (model, "words", tuple(runs), weights), lambda: chain.words)


def phoneme_errors(
    reference: Sequence[str], runs: Sequence[Run], corrected: Sequence[Run], method: str
) -> None:
    before = count_errors(reference, [run.phoneme for run in runs]).errors
    after = count_errors(reference, [run.phoneme for run in corrected]).errors
    effect = "" if method == "none" else f" before the {method}, and **{after}** after it"
    st.markdown(f"Errors in {len(reference)} phonemes: **{before}**{effect}.")


def suspects(
    runs: Sequence[Run],
    reading: Reading,
    joint: Floats | None,
    threshold: float,
    notation: Notation,
    about: Mapping[str, str],
) -> None:
    """List the phonemes that either indication suspects. Typed ones have no joint indication."""
    is_suspect = reading.e_indication > threshold
    if joint is not None:
        is_suspect |= joint > SUSPECT
    if not is_suspect.any():
        st.caption("No phoneme is above the E_indication threshold. Lower it to see suspects.")
        return
    phonemes = names(runs, notation)
    frame = pd.DataFrame(
        {
            "Position": range(1, len(runs) + 1),
            "After": [" ".join(phonemes[max(i - 4, 0) : i]) for i in range(len(runs))],
            "Phoneme": phonemes,
            "Expected": expectations(reading, notation),
            "S_e": reading.s_e.round(2),
            "E_indication": reading.e_indication.round(1),
        }
    )
    if joint is not None:
        frame["Joint indication"] = joint.round(2)
    st.caption("A suspect may be right: E_indication is also high at the start of a rare word.")
    table(frame[is_suspect], "suspect-phonemes", about)


def parsing(rows: Rows) -> None:
    st.caption(f"Missed plus false boundaries per true boundary, on true phonemes. {_CLOSED}")
    chart(pprnn_scores.parsing_figure(rows), "parsing-errors")
    rounded_table(delft_words.parsing_table(rows), "parsing-errors-by-vocabulary", about=_TEST_SET)


def correction(rows: Rows) -> None:
    st.caption(
        f"The networks' real output on test-clean, with 95% intervals; the figure is recnet's. "
        f"{_CLOSED} For a closed one, the output for each word is cut out of its sentence. The "
        "talk had TIMIT's 61 phones, and we have 39."
    )
    chart(pprnn_scores.correction_figure(rows), "errors-removed")
    rounded_table(
        delft_words.correction_table(rows), "errors-removed-by-vocabulary", about=_TEST_SET
    )


def detection(rows: Rows) -> None:
    st.caption(
        "Precision is the share of suspects that are wrong or follow a deletion; recall, the "
        "share of such places that are suspects. The table has the mean precision over all recalls."
    )
    open_first = sorted(rows, key=lambda row: row["vocabulary"])
    cases = {
        f"{delft_words.vocabulary(row)}, {row['model']}, after {row['stage']}": row
        for row in open_first
    }
    case = controls.one_of("case", "Vocabulary and network", cases, width=340)
    chart(pprnn_scores.detection_figure(cases[case]), "precision-recall", name=case)
    rounded_table(delft_words.detection_table(rows), "precision-at-finding-errors", about=_TEST_SET)
