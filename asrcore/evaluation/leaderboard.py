"""Saved scores, and the tables that the Leaderboard and the docs make of them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from asrcore.errors import InputError
from asrcore.evaluation.bootstrap import Interval
from asrcore.evaluation.breakdown import Breakdown
from asrcore.evaluation.scores import SUFFIX, Scores
from asrcore.evaluation.seeds import merge_seeds
from asrcore.evaluation.systems import why_stale
from asrcore.files import cached_until_changed
from asrcore.language.normaliser import NORMALISER
from asrcore.store import SHIPPED, home

SHIPPED_SCORES = SHIPPED / "scores"
NOISE_FOLDER = "noise"  # within the shipped scores; they are of a part of a test set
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


class Step(NamedTuple):
    """A system that differs from the one before it in one way."""

    kind: str
    change: str
    model: str
    decoder: str


STEPS = (
    Step("Start", "a simple RNN on MFCCs", "srnn", "greedy"),
    Step("Architecture", "gates", "gru", "greedy"),
    Step("Architecture", "a second direction", "bigru", "greedy"),
    Step("Architecture", "convolutions, LSTMs, more weights and speech", "conv-rnn", "greedy"),
    Step("Decoder", "beam search, n-gram and phoneme head", "conv-rnn", "beam"),
    Step("Features", "Whisper's encoder", "whisper-rnn", "beam"),
    Step("Decoder", "Whisper's decoder, guarded by CTC", "whisper-rnn", "attention"),
)
_STEP_CORPORA = {"test-clean": TEST_CLEAN, "Common Voice": COMMON_VOICE}

Speeds = Mapping[tuple[str, str], float]  # times real time, by model and decoder


def shipped_scores(corpus: str) -> dict[tuple[str, str], Scores]:
    """Return the shipped scores on a corpus, by model and decoder."""
    found, _ = _read_all(SHIPPED_SCORES)
    plain = (scores for scores in found if not scores.system.changes)
    return {(s.system.model, s.system.decoder): s for s in plain if s.corpus == corpus}


def boards() -> tuple[dict[str, list[Scores]], list[str]]:
    """Return the shipped and saved scores by test set, and a line for each file that will not open.

    Scores share a board only if they are of the same speech and text, by the same normaliser.
    Those with noise or changed settings are on none, and runs of several seeds are one entry.
    """
    by_test_set, problems = _by_test_set()
    plain = {
        name: merge_seeds(scores for scores in scored if not scores.system.changes)
        for name, scored in by_test_set.items()
    }
    return {name: board for name, board in plain.items() if board}, problems


def sweeps() -> dict[str, list[Scores]]:
    """Return by test set the scores with noise or changed settings, and the plain ones too."""
    found = {}
    if shipped := _read_all(SHIPPED_SCORES / NOISE_FOLDER)[0]:
        found[f"A sample of {shipped[0].corpus}"] = shipped
    for name, scored in _by_test_set()[0].items():
        if models := {scores.system.model for scores in scored if scores.system.changes}:
            found[name] = [scores for scores in scored if scores.system.model in models]
    return {name: merge_seeds(scored) for name, scored in found.items()}


def stale_notes(board: Iterable[Scores]) -> dict[str, str]:
    """Return why scoring again could give other figures, for each system's label where it could."""
    notes = {}
    for scores in board:
        reasons = list(dict.fromkeys(why_stale(run.system) for run in scores.runs or [scores]))
        if scores.normaliser != NORMALISER:
            reasons.append("the normaliser has changed")
        if any(reasons):
            notes[scores.system.label] = " and ".join(filter(None, reasons))
    return notes


def benchmark() -> tuple[Speeds, str]:
    """Return the shipped speeds, and how they were measured."""
    if not SPEED.exists():
        return {}, ""
    saved = json.loads(SPEED.read_bytes())
    speeds = {(r["model"], r["decoder"]): r["times_real_time"] for r in saved["results"]}
    how = f"All in one run, on {saved['speech_seconds']:.0f} s of speech: {saved['machine']}."
    return speeds, how


def decoder_choices(board: Iterable[Scores]) -> list[str]:
    """Return the decoders of those models that were scored with several, the best first."""
    ranked = sorted(board, key=lambda scores: scores.summary["wer"])
    entries = Counter(scores.system.model for scores in ranked)
    return list(dict.fromkeys(s.system.decoder for s in ranked if entries[s.system.model] > 1))


def with_decoder(board: Iterable[Scores], decoder: str) -> list[Scores]:
    """Return one entry for each model, lowest WER first: with this decoder, or else its best."""
    ranked = sorted(board, key=lambda scores: scores.summary["wer"])
    chosen: dict[str, Scores] = {}
    for scores in ranked:
        if scores.system.model not in chosen or scores.system.decoder == decoder:
            chosen[scores.system.model] = scores
    return [scores for scores in ranked if scores in chosen.values()]


def ranking(board: Iterable[Scores], speeds: Speeds) -> pd.DataFrame:
    """Return a row for each system. If their normalisers differ, a column says which is whose."""
    rows, normalisers = [], []
    for scores in board:
        summary, system = scores.summary, scores.system
        normalisers.append(scores.normaliser)
        rows.append(
            {
                "Model": system.name,
                "Decoder": system.decoder,
                "Setting": system.setting or None,
                "WER %": 100 * summary["wer"],
                "Seed spread": scores.wer_spread and 100 * scores.wer_spread,
                "WER interval": _span(summary["wer_interval"]),
                "CER %": 100 * summary["cer"],
                "CER interval": _span(summary["cer_interval"]),
                "Sub %": 100 * summary["substitution_rate"],
                "Del %": 100 * summary["deletion_rate"],
                "Ins %": 100 * summary["insertion_rate"],
                "Loss": summary["loss"],
                "Speed": summary["times_real_time"] or speeds.get((system.model, system.decoder)),
                "Parameters (M)": system.parameters and system.parameters / 1e6,
                "Training hours": system.hours,
            }
        )
    numbers = ["Loss", "Speed", "Parameters (M)", "Training hours"]
    # Tables round again, to one place: by way of two, 7.854 would show as 7.8.
    table = pd.DataFrame(rows).astype(dict.fromkeys(numbers, float)).round(4)
    unused = [name for name in ("Setting", "Seed spread") if table[name].isna().all()]
    table = table.drop(columns=unused)
    return table.assign(Normaliser=normalisers) if len(set(normalisers)) > 1 else table


def step_scores() -> list[tuple[Step, dict[str, Scores]]]:
    """Return each step with its scores by test set, as far as there are scores for them."""
    shipped = {title: shipped_scores(corpus) for title, corpus in _STEP_CORPORA.items()}
    scored = []
    for step in STEPS:
        key = step.model, step.decoder
        if not all(key in found for found in shipped.values()):
            break
        scored.append((step, {title: found[key] for title, found in shipped.items()}))
    return scored


def steps() -> pd.DataFrame:
    """Return each step's WER, and its change from the step before with a paired interval."""
    rows = []
    before: dict[str, Scores] = {}
    for step, by_corpus in step_scores():
        row: dict[str, object] = {"Step": step.kind, "What changes": step.change}
        for title, scores in by_corpus.items():
            row["Model"] = scores.system.label
            row[f"{title} WER %"] = round(100 * scores.summary["wer"], 1)
            row[f"{title} change"] = _change(before[title], scores) if before else ""
        rows.append(row)
        before = by_corpus
    return pd.DataFrame(rows)


def utterances(scores: Scores) -> pd.DataFrame:
    """Return a row for each utterance of fresh scores, the worst first."""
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


def groups(breakdown: Breakdown) -> pd.DataFrame:
    """Return a row for each group of a breakdown."""
    rows = [
        {
            "Group": group.name,
            "Speakers": group.speakers,
            "Utterances": group.scores.summary["utterances"],
            "WER %": round(100 * group.scores.summary["wer"], 4),
            "WER interval": _span(group.scores.summary["wer_interval"]),
            "Seed spread": group.scores.wer_spread and round(100 * group.scores.wer_spread, 4),
            "Significantly worse than": group.not_compared or ", ".join(group.worse_than),
        }
        for group in breakdown.groups
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def _by_test_set() -> tuple[dict[str, list[Scores]], list[str]]:
    shipped, problems = _read_all(SHIPPED_SCORES)
    saved, more_problems = _read_all(home() / "scores")
    groups: dict[object, dict[str, Scores]] = defaultdict(dict)
    for scores in (*shipped, *saved):
        board = groups[scores.test_key]
        namesake = board.get(scores.system.label)
        if (
            namesake
            and namesake in shipped
            and namesake.system.model_fingerprint != scores.system.model_fingerprint
        ):
            system = replace(scores.system, model=f"{scores.system.model} (yours)")
            scores = replace(scores, system=system)
        board[scores.system.label] = scores

    def place(board: list[Scores]) -> tuple[int, bool, int]:
        order = [*CORPORA, board[0].corpus].index(board[0].corpus)
        return order, board[0] not in shipped, -len(board[0].table)

    named: dict[str, list[Scores]] = {}
    for members in sorted((list(board.values()) for board in groups.values()), key=place):
        named[_board_name(members[0], named)] = members
    return named, problems + more_problems


def _board_name(scores: Scores, taken: Mapping[str, list[Scores]]) -> str:
    """Return the corpus's name, and if another board has it, what sets this one apart."""
    name = scores.corpus
    if name in taken:
        first = taken[name][0]
        if len(first.table) != len(scores.table):
            name += f" ({len(scores.table):,} utterances)"
        if first.language != scores.language:
            name += f" (as {scores.language})"
        if first.normaliser != scores.normaliser:
            name += (
                " (newer normaliser)" if scores.normaliser == NORMALISER else " (older normaliser)"
            )
    numbered = (f"{name} (version {number})" for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if candidate not in taken)


def _change(before: Scores, after: Scores) -> str:
    if before.normaliser != after.normaliser:
        return "not comparable: another normaliser"
    gap = after.minus(before)
    return f"{100 * gap.value:+.1f} ({_span(gap.interval, '+')})"


def _span(interval: Interval | None, sign: str = "") -> str:
    return " to ".join(f"{100 * end:{sign}.1f}" for end in interval or ())


def _read_all(folder: Path) -> tuple[list[Scores], list[str]]:
    found, problems = [], []
    for path in sorted(folder.glob(f"*/*{SUFFIX}")):
        try:
            found.append(_read(path))
        except InputError as error:
            problems.append(str(error))
    return found, problems


_read = cached_until_changed(256)(Scores.load)
