"""A few phrases recorded on the spot, as a corpus: some to learn, and the others held out."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.language.error_rates import ErrorCounts, compare_texts
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import Recording, wav_bytes
from asrcore.sound.pauses import has_speech
from asrcore.store import WEIGHTS, home
from asrcore.training.audio_cache import forget_audio
from asrcore.workbench.design import Material
from asrcore.workbench.runs import OwnRun, own_runs

FEWEST, MOST = 3, 20
LONGEST_SECONDS = 15
LEARNT, HELD_OUT = "train.jsonl", "held-out.jsonl"
PHRASES, VOICE = "phrases", "voice"  # the kinds of set: to learn by heart, and to adapt to
_MOST_LETTERS_A_SECOND = 28  # the network takes 33 steps a second, and a letter needs one

# The last is made of the others' words, so a network that had learnt to listen could spell it.
PROMPTS = (
    "the green boat sails down the river",
    "my sister reads a long letter",
    "we walk home in the morning",
    "a small dog sleeps by the fire",
    "my small boat sails home",
)


class Phrase(NamedTuple):
    text: str
    recording: Recording

    def check(self, longest_seconds: float = LONGEST_SECONDS) -> None:
        text, seconds = as_spoken(self.text), self.recording.duration
        if not text or ENGLISH_LETTERS.unknown(text):
            raise InputError("type what is said, in English letters")
        if seconds > longest_seconds:
            raise InputError(f"a phrase may last up to {longest_seconds:g} s")
        if not has_speech(self.recording.samples):
            raise InputError("no speech was heard in this recording")
        if len(text) > _MOST_LETTERS_A_SECOND * seconds:
            raise InputError("this recording is too short for its text")


class Spelling(NamedTuple):
    held_out: bool
    reference: str
    hypothesis: str
    errors: ErrorCounts  # of characters


@dataclass(frozen=True)
class PhraseSet:
    """A folder of saved phrases. It never changes, so a run on it can always resume."""

    path: Path

    @property
    def material(self) -> Material:
        return Material(PHRASES, self.path / LEARNT, self.path / HELD_OUT)

    def used_by(self, run: OwnRun) -> bool:
        return str(self.path / LEARNT) in run.job.arguments

    def utterances(self, table: str) -> list[Utterance]:
        return read_corpus(self.path / table).utterances

    def summary(self) -> str:
        try:
            learnt, held_out = self.utterances(LEARNT), self.utterances(HELD_OUT)
        except InputError as error:
            return str(error)
        if len(held_out) > 1:
            return f"{len(learnt)} sentences to learn from, and {len(held_out)} held out."
        return f"{len(learnt)} to learn. Held out: “{held_out[0].text}”"

    def delete(self) -> None:
        """Delete the recordings, and the trainer's decoded copy of them."""
        if busy := [run.name for run in own_runs() if self.used_by(run) and run.busy]:
            raise InputError(f"{busy[0]} is training on these phrases; stop it first")
        for table in (LEARNT, HELD_OUT):
            with suppress(InputError):
                forget_audio(self.utterances(table))
        shutil.rmtree(self.path)


def phrase_sets(kind: str = PHRASES) -> list[PhraseSet]:
    """Return the saved sets of one kind, the latest first."""
    tables = sorted(_root().glob(f"{kind}-*/{HELD_OUT}"), key=lambda path: -path.stat().st_mtime_ns)
    return [PhraseSet(table.parent) for table in tables]


def example_phrases() -> list[Phrase]:
    """Return the example clips as phrases, with the shortest last, to be held out."""
    return [Phrase(u.text, u.read()) for u in sorted(example_clips(), key=lambda u: -len(u.text))]


def spellings(run: OwnRun) -> list[Spelling]:
    """Return how a run's latest weights spell its phrases; nothing if it has none of either."""
    saved = any(found.used_by(run) for found in phrase_sets())
    return _spellings(run.path / WEIGHTS) if saved and (run.path / WEIGHTS).exists() else []


@cached_until_changed(8)
def _spellings(weights: Path) -> list[Spelling]:
    saved = next(found for found in phrase_sets() if found.used_by(OwnRun(weights.parent)))
    recogniser, results = load_recogniser(weights.parent), []
    for table in (LEARNT, HELD_OUT):
        for utterance in saved.utterances(table):
            # A language model would hide what the network itself has learnt.
            hypothesis = recogniser.transcribe(utterance.read(), "greedy").text
            errors = compare_texts(utterance.text, hypothesis).characters
            results.append(
                Spelling(table == HELD_OUT, as_spoken(utterance.text), hypothesis, errors)
            )
    return results


def save_phrases(phrases: Sequence[Phrase]) -> PhraseSet:
    if not FEWEST <= len(phrases) <= MOST:
        raise InputError(f"record from {FEWEST} to {MOST} phrases")
    return save_set(PHRASES, phrases[:-1], phrases[-1:])


def save_set(kind: str, learnt: Sequence[Phrase], held_out: Sequence[Phrase]) -> PhraseSet:
    phrases = [*learnt, *held_out]
    for phrase in phrases:
        phrase.check()
    # A deleted set's name stays taken while a run refers to it, or that run would adopt new ones.
    runs, candidates = own_runs(), (PhraseSet(_root() / f"{kind}-{n}") for n in count(1))
    saved = next(c for c in candidates if not c.path.exists() and not any(map(c.used_by, runs)))
    try:
        saved.path.mkdir(parents=True)
        rows = []
        for number, (text, recording) in enumerate(phrases, 1):
            (saved.path / f"phrase-{number}.wav").write_bytes(wav_bytes(recording.samples))
            rows.append(json.dumps({"audio_filepath": f"phrase-{number}.wav", "text": text}) + "\n")
        (saved.path / LEARNT).write_text("".join(rows[: len(learnt)]))
        (saved.path / HELD_OUT).write_text("".join(rows[len(learnt) :]))
    except OSError as error:
        shutil.rmtree(saved.path, ignore_errors=True)
        raise InputError(f"{saved.path}: {error.strerror}") from error
    return saved


def _root() -> Path:
    return home().absolute() / "phrases"
