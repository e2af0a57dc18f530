"""A few phrases recorded on the spot, as a corpus: all but the last to learn, and one held out."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.language.error_rates import ErrorCounts, count_errors
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import Recording, wav_bytes
from asrcore.sound.pauses import has_speech
from asrcore.store import home
from asrcore.training.audio_cache import forget_audio
from asrcore.workbench.runs import Material, OwnRun, own_runs

FEWEST, MOST = 3, 20
LONGEST_SECONDS = 15
LEARNT, HELD_OUT = "train.jsonl", "held-out.jsonl"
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

    def check(self) -> None:
        text, seconds = as_spoken(self.text), self.recording.duration
        if not text or ENGLISH_LETTERS.unknown(text):
            raise InputError("type what is said, in English letters")
        if seconds > LONGEST_SECONDS:
            raise InputError(f"a phrase may last up to {LONGEST_SECONDS} s")
        if not has_speech(self.recording.samples):
            raise InputError("no speech was heard in this recording")
        if len(text) > _MOST_LETTERS_A_SECOND * seconds:
            raise InputError("this recording is too short for its text")


class Spelling(NamedTuple):
    held_out: bool
    said: str
    heard: str
    errors: ErrorCounts


@dataclass(frozen=True)
class PhraseSet:
    """Never changed once saved, so that a run on it can always resume."""

    path: Path

    @property
    def material(self) -> Material:
        return Material("phrases", self.path / LEARNT, self.path / HELD_OUT)

    def used_by(self, run: OwnRun) -> bool:
        return str(self.path / LEARNT) in run.job.arguments

    def spellings(self, model: Path) -> list[Spelling]:
        """Without the language model, which would hide what the network itself has learnt."""
        recogniser, found = load_recogniser(model), []
        for table in (LEARNT, HELD_OUT):
            for utterance in read_corpus(self.path / table).utterances:
                said = as_spoken(utterance.text)
                heard = recogniser.transcribe(utterance.read(), "greedy").text
                found.append(Spelling(table == HELD_OUT, said, heard, count_errors(said, heard)))
        return found

    def delete(self) -> None:
        """The recordings, and the trainer's decoded copy of them."""
        if busy := [run.name for run in own_runs() if self.used_by(run) and run.busy]:
            raise InputError(f"{busy[0]} is training on these phrases; stop it first")
        for table in (LEARNT, HELD_OUT):
            with suppress(InputError):
                forget_audio(read_corpus(self.path / table).utterances)
        shutil.rmtree(self.path)


def phrase_sets() -> list[PhraseSet]:
    """The latest first."""
    tables = sorted(_root().glob(f"*/{HELD_OUT}"), key=lambda path: -path.stat().st_mtime_ns)
    return [PhraseSet(table.parent) for table in tables]


def save_phrases(phrases: Sequence[Phrase]) -> PhraseSet:
    if not FEWEST <= len(phrases) <= MOST:
        raise InputError(f"record from {FEWEST} to {MOST} phrases")
    for phrase in phrases:
        phrase.check()
    # A deleted set's name stays taken while a run refers to it, or that run would adopt new ones.
    runs, candidates = own_runs(), (PhraseSet(_root() / f"phrases-{n}") for n in count(1))
    saved = next(c for c in candidates if not c.path.exists() and not any(map(c.used_by, runs)))
    try:
        saved.path.mkdir(parents=True)
        rows = []
        for number, (text, recording) in enumerate(phrases, 1):
            (saved.path / f"phrase-{number}.wav").write_bytes(wav_bytes(recording.samples))
            rows.append(json.dumps({"audio_filepath": f"phrase-{number}.wav", "text": text}) + "\n")
        (saved.path / LEARNT).write_text("".join(rows[:-1]))
        (saved.path / HELD_OUT).write_text(rows[-1])
    except OSError as error:
        shutil.rmtree(saved.path, ignore_errors=True)
        raise InputError(f"{saved.path}: {error.strerror}") from error
    return saved


def _root() -> Path:
    return home().absolute() / "phrases"
