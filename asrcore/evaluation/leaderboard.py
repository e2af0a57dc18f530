"""Saved scores, and the tables that the Leaderboard and the docs make of them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from asrcore.errors import InputError
from asrcore.evaluation.scores import SUFFIX, Scores
from asrcore.files import cached_until_changed
from asrcore.store import SHIPPED, home

SHIPPED_SCORES = SHIPPED / "scores"
SPEED = SHIPPED / "speed.json"

TEST_CLEAN, COMMON_VOICE, DEV_CLEAN = "test-clean", "common-voice-18/test", "dev-clean"
CORPORA = {
    TEST_CLEAN: "LibriSpeech's test set: audiobooks, read clearly.",
    COMMON_VOICE: "Clips from Common Voice 18: everyday microphones, and many accents.",
    DEV_CLEAN: "LibriSpeech's validation set. Settings were chosen on it, so it flatters a little.",
}
GROUPS = {
    "scratch": "Trained from scratch",
    "pretrained": "Pretrained on other speech",
    "given": "Your transcripts",
}
# Each differs from the one before it in what its first two fields say.
STEPS = (
    ("Start", "a simple RNN on MFCCs", "srnn", "greedy"),
    ("Architecture", "gates", "gru", "greedy"),
    ("Architecture", "a second direction", "bigru", "greedy"),
    ("Architecture", "convolutions, LSTMs, more weights and speech", "conv-rnn", "greedy"),
    ("Decoder", "beam search, n-gram and phoneme head", "conv-rnn", "beam"),
    ("Features", "Whisper's encoder", "whisper-rnn", "beam"),
)

Speeds = Mapping[tuple[str, str], float]  # times real time, by model and decoder


def shipped_scores(corpus: str) -> dict[tuple[str, str], Scores]:
    """By model and decoder."""
    found = _read_all([SHIPPED_SCORES])[0]
    return {(s.system.model, s.system.decoder): s for s in found if s.corpus == corpus}


def boards() -> tuple[dict[str, list[Scores]], list[str]]:
    """Shipped and saved scores by test set, and a line for each damaged file.

    Only scores of the very same utterances share a board: part of a corpus gets one of its own.
    """
    found, problems = _read_all([SHIPPED_SCORES, home() / "scores"])
    same: dict[tuple[str, int], dict[str, Scores]] = defaultdict(dict)
    for scores in found:
        same[scores.corpus, scores.test_key][scores.system.label] = scores
    order = {corpus: place for place, corpus in enumerate(CORPORA)}
    named: dict[str, list[Scores]] = {}
    for (name, _), board in sorted(same.items(), key=lambda i: order.get(i[0][0], len(order))):
        members = list(board.values())
        while name in named:
            name += f" ({len(members[0].table):,} utterances)"
        named[name] = members
    return named, problems


def benchmark() -> tuple[Speeds, str]:
    """The shipped speeds, and how they were measured."""
    if not SPEED.exists():
        return {}, ""
    saved = json.loads(SPEED.read_bytes())
    speeds = {(r["model"], r["decoder"]): r["times_real_time"] for r in saved["results"]}
    how = f"All in one run, on {saved['speech_seconds']:.0f} s of speech: {saved['machine']}."
    return speeds, how


def with_decoder(board: Iterable[Scores], decoder: str) -> list[Scores]:
    """One entry a model, lowest WER first: with this decoder, or with the only one it has."""
    chosen: dict[str, Scores] = {}
    for scores in board:
        if scores.system.model not in chosen or scores.system.decoder == decoder:
            chosen[scores.system.model] = scores
    return sorted(chosen.values(), key=lambda scores: scores.summary["wer"])


def ranking(board: Iterable[Scores], speeds: Speeds) -> pd.DataFrame:
    def row(scores: Scores) -> dict[str, Any]:
        s, system = scores.summary, scores.system
        speed = s["times_real_time"] or speeds.get((system.model, system.decoder))
        return {
            "Model": system.model,
            "Decoder": system.decoder,
            "WER %": 100 * s["wer"],
            "WER interval": _span(s["wer_interval"]),
            "CER %": 100 * s["cer"],
            "CER interval": _span(s["cer_interval"]),
            "Sub %": 100 * s["substitution_rate"],
            "Del %": 100 * s["deletion_rate"],
            "Ins %": 100 * s["insertion_rate"],
            "Loss": s["loss"],
            "Speed": speed,
            "Parameters (M)": system.parameters and system.parameters / 1e6,
            "Training hours": system.hours,
        }

    numbers = ["Loss", "Speed", "Parameters (M)", "Training hours"]
    # Tables round again, to one place: by way of two, 7.854 would show as 7.8.
    return pd.DataFrame(map(row, board)).astype(dict.fromkeys(numbers, float)).round(4)


def steps() -> pd.DataFrame:
    """What each step buys: its WER, and the change from the row above with a paired interval."""
    scored = {corpus: shipped_scores(corpus) for corpus in (TEST_CLEAN, COMMON_VOICE)}
    rows = []
    before: tuple[str, str] | None = None
    for kind, change, *named in STEPS:
        key = named[0], named[1]
        if not all(key in found for found in scored.values()):
            break
        system = scored[TEST_CLEAN][key].system
        row = {"Step": kind, "What changes": change, "Model": system.label}
        for corpus, found in scored.items():
            name = "Common Voice" if corpus == COMMON_VOICE else corpus
            row[f"{name} WER %"] = round(100 * found[key].summary["wer"], 1)
            gap = found[key].minus(found[before]) if before else None
            row[f"{name} change"] = (
                f"{100 * gap.value:+.1f} ({_span(gap.interval, '+')})" if gap else ""
            )
        rows.append(row)
        before = key
    return pd.DataFrame(rows)


def utterances(scores: Scores) -> pd.DataFrame:
    """Fresh scores, one utterance a row, the worst first."""
    table = scores.table
    rows = {
        "Utterance": table.id,
        "WER %": (100 * scores.errors / table.words.clip(lower=1)).round(1),
        "Errors": scores.errors,
        "Words": table.words,
        "Said": table.reference,
        "Heard": table.hypothesis,
    }
    return pd.DataFrame(rows).sort_values(["WER %", "Errors"], ascending=False, ignore_index=True)


def _span(interval: tuple[float, float] | None, sign: str = "") -> str:
    return " to ".join(f"{100 * end:{sign}.1f}" for end in interval or ())


def _read_all(places: Iterable[Path]) -> tuple[list[Scores], list[str]]:
    found, problems = [], []
    for path in (path for place in places for path in sorted(place.glob(f"*/*{SUFFIX}"))):
        try:
            found.append(_read(path))
        except InputError as error:
            problems.append(str(error))
    return found, problems


_read = cached_until_changed(256)(Scores.load)
