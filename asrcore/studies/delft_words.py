"""The measurements of `scripts/measure_words.py`, as tables for the Words page and the manual."""

from typing import Any

import pandas as pd

from asrcore.store import find_model

FILE = "word-scores.json"
TALK_PARSING_ERRORS = 0.229
TALK_CORRECTION = (0.312, 0.226)  # phoneme errors before and after its rule
DETECTORS = {
    "e_indication": "E_indication",
    "confidence": "Confidence",
    "joint": "Joint indication",
}

Rows = list[dict[str, Any]]


def word_scores() -> dict[str, Rows] | None:
    tables = ("parsing", "correction", "detection")
    return find_model("pprnn").read_json(FILE, lambda saved: {k: list(saved[k]) for k in tables})


def vocabulary(row: dict[str, Any]) -> str:
    return f"{row['vocabulary']:,} words" if row["vocabulary"] else "open"


def parsing_table(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Vocabulary": vocabulary(row),
            "Network": row["predictor"],
            "Words": f"{row['words']:,}",
            "Perplexity": row["perplexity"],
            "S_e: missed %": 100 * row["s_e"]["missed"],
            "S_e: false %": 100 * row["s_e"]["false"],
            "S_e: errors %": 100 * row["s_e"]["total"],
            "Boundary output: errors %": 100 * row["output"]["total"],
        }
        for row in rows
    )


def correction_table(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(
        _condition(row)
        | {
            "Phonemes": f"{row['phonemes']:,}",
            "Viterbi: errors %": 100 * row["viterbi"],
            "Rule: errors %": 100 * row["rule"]["errors"],
            "Search: errors %": 100 * row["search"]["errors"],
            "Removed by the rule": _removed(row["rule"]),
            "Removed by the search": _removed(row["search"]),
        }
        for row in rows
    )


def detection_table(rows: Rows) -> pd.DataFrame:
    """Return each detector's mean precision over all recalls, beside that of guessing."""
    return pd.DataFrame(
        _condition(row)
        | {"After": row["stage"], "Guessing %": 100 * row["wrong"]}
        | {f"{name} %": 100 * sum(row[key]) / len(row[key]) for key, name in DETECTORS.items()}
        for row in rows
    )


def verdict(rows: Rows, model: str, method: str) -> str:
    """Say whether a correction helps this model on ordinary speech, if that was measured."""
    for row in rows:
        if row["model"] == model and not row["vocabulary"]:
            result = row[method]
            helps = result["interval"] and result["interval"][0] > 0
            effect = "removes" if helps else "does not measurably help: it removes"
            return (
                f"On unseen speech the {method} {effect} {_removed(result)} of the phoneme errors "
                f"that Viterbi leaves in {model}'s output."
            )
    return ""


def _condition(row: dict[str, Any]) -> dict[str, Any]:
    return {"Vocabulary": vocabulary(row), "Network": row["model"]}


def _removed(result: dict[str, Any]) -> str:
    ends = result["interval"]
    spread = f" ({100 * ends[0]:z.1f} to {100 * ends[1]:z.1f})" if ends else ""
    return f"{result['removed']:z.1%}{spread}"
