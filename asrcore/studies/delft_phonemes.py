"""The measurements of `scripts/measure_phonemes.py`, as tables and sentences."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

Row = Mapping[str, Any]

SETTINGS = {
    "stage": "Stage",
    "states": "States",
    "alpha": "α",
    "look_ahead": "Look-ahead",
    "steadiness": "Steadiness",
}
RATES = {
    "correct": "Correct",
    "insertions": "Insertions",
    "deletions": "Deletions",
    "substitutions": "Substitutions",
    "total": "Total errors",
    "removed": "Errors removed",
    "talk_removed": "…in the talk",
    "frame_accuracy": "Frames right",
    "speech_frame_accuracy": "…without silence",
    "chain_wer": "Word errors",
}

# As printed in the talk. Its last stage started from another run of the HMM, at 31.2%.
TALK: Sequence[Row] = [
    dict(zip(("stage", *RATES), row, strict=False))
    for row in [
        ("raw", 0.799, 0.461, 0.176, 0.025, 0.662),
        ("hmm", 0.728, 0.037, 0.212, 0.060, 0.309),
        ("elman-1", 0.748, 0.235, 0.214, 0.038, 0.487),
        ("elman-2", 0.751, 0.219, 0.211, 0.038, 0.468),
        ("hmm + rule", 0.807, 0.033, 0.148, 0.045, 0.226),
    ]
]


def stage_frame(rows: Sequence[Row]) -> pd.DataFrame:
    """Return the rates in per cent. The first row must be the raw output."""
    raw, *later = rows
    frame = pd.DataFrame([raw, *({**row, "removed": _removed(raw, row)} for row in later)])
    frame = frame.reindex(columns=[*SETTINGS, *RATES]).dropna(axis="columns", how="all")
    rates = [key for key in frame if key in RATES]
    frame[rates] = (100 * frame[rates].astype(float)).round(1)
    return frame.rename(columns=SETTINGS | RATES)


def with_the_talk(rows: Sequence[Row]) -> list[Row]:
    talk = {row["stage"]: _removed(TALK[0], row) for row in TALK[1:]}
    return [{**row, "talk_removed": talk.get(row["stage"])} for row in rows]


def stage_findings(rows: Sequence[Row]) -> list[str]:
    """Answer the talk's claims from a table of every stage."""
    ours, talk = ({row["stage"]: row for row in table} for table in (rows, TALK))

    def insertions(table: Mapping[str, Row]) -> str:
        shares = (_removed(table["raw"], table[f"elman-{n}"], "insertions") for n in (1, 2))
        return " and ".join(f"{share:.0%}" for share in shares)

    def ends(stage: str) -> str:
        return f"{ours[stage]['total']:.1%} phoneme and {ours[stage]['chain_wer']:.1%} word errors"

    return [
        f"Methods I and II remove {insertions(ours)} of the insertions; "
        f"in the talk, {insertions(talk)}.",
        f"The all-neural chain (elman-2 + rule) makes {ends('elman-2 + rule')}. "
        f"The HMM chain (hmm + rule) makes {ends('hmm + rule')}.",
    ]


def sweep_findings(rows: Sequence[Row]) -> list[str]:
    """Say whether the Elman network smooths as the talk trained it, and matches the HMM."""
    raw, hmm, *elmans = rows
    causal = [row for row in elmans if not row["look_ahead"]]
    plain = min(row["total"] for row in causal if not row["steadiness"])
    steady = min(row["total"] for row in causal if row["steadiness"])
    ahead = min((row for row in elmans if row["look_ahead"]), key=lambda row: row["total"])
    catches = "catches" if ahead["total"] <= hmm["total"] else "does not catch"
    return [
        f"The raw output has {raw['total']:.1%} errors. With no look-ahead, the best Elman network "
        f"leaves {plain:.1%} without steadiness, and {steady:.1%} with it.",
        f"With look-ahead it {catches} the HMM: at best {ahead['total']:.1%}, at "
        f"{ahead['look_ahead']} frames, against {hmm['total']:.1%}.",
    ]


def boundary_finding(scores: Row) -> str:
    """Say how many errors would be left if the smoother found every boundary."""
    left = scores["true_boundaries"]
    removed = _removed(scores["stages"][0], {"total": left})
    return (
        f"Told the true frames of each phoneme, the network still names {left:.1%} of them "
        f"wrongly. So perfect boundaries would remove {removed:.0%} of the errors."
    )


def _removed(before: Row, after: Row, kind: str = "total") -> float | None:
    return 1 - after[kind] / before[kind] if before[kind] else None
