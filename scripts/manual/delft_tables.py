"""The Delft chain's tables, from `scripts/measure_phonemes.py` and `scripts/measure_words.py`."""

import pandas as pd

from asrcore.evaluation.delft.phoneme_errors import HMM_SCORES_FILE, saved_scores
from asrcore.store import SHIPPED, ModelFolder
from asrcore.studies import delft_phonemes, delft_words
from manual.markdown import markdown

_WORD_TABLES = {
    "parsing": delft_words.parsing_table,
    "correction": delft_words.correction_table,
    "detection": delft_words.detection_table,
}


def stages(model: str) -> str:
    if not (scores := saved_scores(ModelFolder(SHIPPED / model))):
        return ""
    rows = scores["stages"]
    table = delft_phonemes.stage_frame(delft_phonemes.with_the_talk(rows))
    return _measured(scores, table, delft_phonemes.stage_findings(rows))


def hmm_states(model: str) -> str:
    if not (scores := saved_scores(ModelFolder(SHIPPED / model), HMM_SCORES_FILE)):
        return ""
    table = delft_phonemes.stage_frame(scores["stages"]).drop(columns=["…without silence"])
    table["States"] = table["States"].map("{:g}".format, na_action="ignore")
    return _measured(scores, table, [delft_phonemes.boundary_finding(scores)])


def elman_sweep() -> str:
    if not (scores := saved_scores(ModelFolder(SHIPPED / "elman-1"))):
        return ""
    findings = " ".join(delft_phonemes.sweep_findings(scores["stages"]))
    return f"{findings} These are on {scores['utterances']} utterances of {scores['corpus']}."


def words(name: str) -> str:
    scores = delft_words.word_scores()
    return markdown(_WORD_TABLES[name](scores[name])) if scores else ""


def _measured(scores: delft_phonemes.Row, table: pd.DataFrame, findings: list[str]) -> str:
    source = f"Per cent, on {scores['utterances']} utterances of {scores['corpus']}:"
    return "\n\n".join([source, markdown(table), "\n".join(f"- {line}" for line in findings)])
