"""The speech of the experiment: synthetic voices, or a sample of a student's own corpus."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from asrcore.corpora.corpus import Corpus, read_recordings
from asrcore.corpora.layouts import read_corpus
from asrcore.corpora.splits import ANY_SPLIT
from asrcore.errors import InputError
from asrcore.evaluation.bootstrap import MIN_GROUPS
from asrcore.evaluation.groups import LENGTH, NO_VALUE, find_column, group_utterances
from asrcore.evaluation.overlap import training_overlap
from asrcore.homework.synthesiser import DIGITS, Voice, say
from asrcore.language.normaliser import as_spoken, normalise
from asrcore.recognition.neural import CtcRecogniser
from asrcore.sound.audio import Recording

# Each group's usual scale of the formants, and its pitch in Hz.
VOICES = {"low": (0.95, 100), "middle": (1.2, 190), "high": (1.5, 300)}
MOST_GROUPS = 6
SHORTEST_SECONDS, LONGEST_SECONDS = 0.3, 20

_DIGITS_IN_AN_UTTERANCE = 4
_COLUMNS = ["speaker", "group", "reference", "recording"]


def load_speech(
    model: CtcRecogniser,
    corpus: str | Path | None = None,
    column: str | None = None,
    speakers: int = 27,
    utterances: int = 4,
    seed: int = 0,
) -> pd.DataFrame:
    """Return a table with each utterance's speaker, group, reference and recording.

    Each group has up to `speakers`, with up to `utterances` each. Without a `corpus` they are
    synthesised. With one they are drawn from it, `column` gives their groups, and an account of
    what was left out is printed.
    """
    random = np.random.default_rng(seed)
    if corpus is None:
        return pd.DataFrame(_synthesise(speakers, utterances, random), columns=_COLUMNS)

    found = read_corpus(corpus, ANY_SPLIT)
    table = _describe(found, column)
    found = found.without(_unfit(found, model))
    found = found.without(dict.fromkeys(table.index[table.group == NO_VALUE], f"no {column}"))
    table = table.loc[[utterance.id for utterance in found.utterances]]

    if len(table) and table.groupby("group").speaker.nunique().max() < MIN_GROUPS:
        note = (
            "There are few speakers, so each utterance stands in for one. The test voices are then "
            "heard in training, and the results hold for these voices only."
        )
        found = replace(found, notes=(*found.notes, note))
        table, speakers, utterances = table.assign(speaker=table.index), speakers * utterances, 1
    chosen = _sample(table, speakers, utterances, random)
    found = found.without(dict.fromkeys(table.index.difference(chosen), "not in the sample"))
    recordings, reasons = _read(found)
    found = found.without(reasons)

    print(*found.account.lines(), sep="\n")
    table = table.loc[list(recordings)].assign(recording=list(recordings.values()))
    if not (table.groupby("group").speaker.nunique() >= 2).any():
        raise InputError(f"{found.name}: too little speech is left to train on some and test more")
    return table[_COLUMNS].reset_index(drop=True)


def _synthesise(
    speakers: int, utterances: int, random: np.random.Generator
) -> Iterator[tuple[str, str, str, Recording]]:
    for group, (scale, pitch) in VOICES.items():
        for number in range(1, speakers + 1):
            speaker, voice = f"{group}-{number}", Voice.draw(scale, pitch, random)
            for _ in range(utterances):
                digits = random.choice(list(DIGITS), _DIGITS_IN_AN_UTTERANCE).tolist()
                recording = Recording(say(digits, voice, random), f"{speaker}: {' '.join(digits)}")
                yield speaker, group, " ".join(digits), recording


def _describe(corpus: Corpus, column: str | None) -> pd.DataFrame:
    """Return each utterance's speaker, group and reference, by its id."""
    rows = {u.id: (u.speaker, as_spoken(u.text)) for u in corpus.utterances}
    table = pd.DataFrame.from_dict(rows, "index", columns=["speaker", "reference"])
    if (table.speaker != "").any():  # an utterance without a name is then a speaker of its own
        table["speaker"] = table.speaker.where(table.speaker != "", table.index)
    if column is None:
        return table.assign(group="all")
    column = find_column(corpus, column)
    if column == LENGTH and not any(LENGTH in u.fields for u in corpus.utterances):
        raise InputError("the groups must be a column of the corpus; `asrcore evaluate` has length")
    return table.assign(group=group_utterances(corpus, column, []).astype(str))


def _unfit(corpus: Corpus, model: CtcRecogniser) -> dict[str, str]:
    """Return why some utterances cannot serve, as far as that shows without reading their sound."""
    heard, _ = training_overlap(model.folder, corpus)
    reasons = dict.fromkeys(heard, f"{model.name} was trained on it")
    for utterance in corpus.utterances:
        if not normalise(utterance.text):
            reasons[utterance.id] = "no words"
        elif model.alphabet.unknown(as_spoken(utterance.text)):
            reasons[utterance.id] = "letters outside the alphabet"
    return reasons


def _sample(
    table: pd.DataFrame, speakers: int, utterances: int, random: np.random.Generator
) -> list[str]:
    """Return the ids of a random sample of the groups that have the most speakers."""
    shuffled = table.sample(frac=1, random_state=random).groupby(["group", "speaker"])
    kept = shuffled.head(utterances)
    sizes = kept.groupby("group").speaker.nunique()
    ids = []
    for group in sizes[sizes >= 2].nlargest(MOST_GROUPS).index:
        rows = kept[kept.group == group]
        # Drawing names, and not rows, gives a talkative speaker no better chance.
        names = random.permutation(rows.speaker.unique())[:speakers]
        ids += rows.index[rows.speaker.isin(names)].tolist()
    return ids


def _read(corpus: Corpus) -> tuple[dict[str, Recording], dict[str, str]]:
    """Return the usable recordings by id, and why the others are not."""
    recordings, reasons = {}, {}
    for utterance, sound in read_recordings(corpus.utterances):
        if isinstance(sound, InputError):
            reasons[utterance.id] = f"unreadable: {sound}"
        elif not SHORTEST_SECONDS <= sound.duration <= LONGEST_SECONDS:
            reasons[utterance.id] = f"not from {SHORTEST_SECONDS} to {LONGEST_SECONDS} s long"
        else:  # a copy, so that a segment does not keep its whole file in memory
            recordings[utterance.id] = replace(sound, samples=sound.samples.copy())
    return recordings, reasons
