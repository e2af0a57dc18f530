"""A corpus is a list of utterances, whatever layout it came in."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from asrcore.corpora.account import Account
from asrcore.corpora.channels import one_channel
from asrcore.errors import InputError
from asrcore.files import file_version
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio

# Seconds by which a stated time may miss the end of its file. Kaldi allows as much.
END_TOLERANCE = 0.5
AUDIO_KEY = "sha256:"  # starts a line of `training_keys` that names audio by its content


class AudioFile:
    """A recording's file, or one channel of it, shared by all the utterances cut from it."""

    def __init__(
        self, path: Path, content: Callable[[], bytes] | None = None, channel: int | None = None
    ) -> None:
        self.path = path
        self.content = content  # gives the bytes of a file that is in a zip or an upload
        self.channel = channel  # counted from 0; with None, all are mixed
        self._digest = ""
        self._hashed_version: object = None

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content()) if self.content else open(self.path, "rb")

    def read(self) -> Recording:
        name = str(self.path)
        if self.channel is None:
            return read_audio(self.content() if self.content else self.path, name)
        try:
            with self.open() as file:
                return read_audio(one_channel(file, self.channel, name), name)
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from error

    def digest(self) -> str:
        """Return a hash of the file's bytes, or an empty string if they cannot be read."""
        version = () if self.content else file_version(self.path)
        if version != self._hashed_version:
            digest = hashlib.sha256(b"" if self.channel is None else b"%d" % self.channel)
            try:
                with self.open() as file:
                    while block := file.read(2**20):
                        digest.update(block)
            except (OSError, InputError):
                return ""
            self._digest, self._hashed_version = digest.hexdigest()[:24], version
        return self._digest


@dataclass(frozen=True)
class Utterance:
    id: str
    audio: Path
    text: str  # as the corpus writes it, not yet normalised
    speaker: str = ""  # empty when the corpus does not say
    start: float = 0.0  # seconds, for an utterance that is part of a longer file
    end: float | None = None
    origin: str = field(default="", compare=False)  # the table and row that list it
    # What else the corpus says of it, by heading in lower case: speaker, accent, gender, age...
    fields: Mapping[str, str] = field(default_factory=dict, compare=False)
    # `end` is a duration that came without a start, so it may just be the file's length, rounded.
    end_is_duration: bool = False
    source: AudioFile | None = field(default=None, compare=False, repr=False)  # else `audio` itself

    @cached_property
    def file(self) -> AudioFile:
        return self.source or AudioFile(self.audio)

    @property
    def is_segment(self) -> bool:
        """Whether the corpus gives it times within its file."""
        return self.start > 0 or (self.end is not None and not self.end_is_duration)

    def read(self) -> Recording:
        return self.cut_from(self.read_whole())

    def read_whole(self) -> Recording:
        """Read the whole audio file, which several utterances may share."""
        try:
            return self.file.read()
        except InputError as error:
            raise InputError(self._with_origin(str(error))) from error

    def cut_from(self, whole: Recording) -> Recording:
        """Return this utterance's part of its file. Times that lie outside it are an error."""
        end = self.end
        if end is None or (self.end_is_duration and end > whole.duration - END_TOLERANCE):
            end = whole.duration
        samples = whole.samples[round(self.start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        if not len(samples) or end > whole.duration + END_TOLERANCE:
            span = f"from {self.start:g} s" + (f" to {self.end:g} s" if self.end else "")
            cause = f"it lasts {whole.duration:.2f} s, so it has no part {span}"
            raise InputError(self._with_origin(f"{self.audio}: {cause}"))
        return replace(whole, samples=samples, cut_off=whole.cut_off and end >= whole.duration)

    def audio_fingerprint(self) -> str:
        """Return a hash of what decides the samples: the file's bytes, the start and the end."""
        return _hash(self.file.digest(), self.start, self.end, self.end_is_duration)

    def fingerprint(self) -> str:
        """Return a hash of the audio and the text. Names and places make no difference."""
        return _hash(self.audio_fingerprint(), self.text)

    def _with_origin(self, message: str) -> str:
        return f"{self.origin}: {message}" if self.origin else message


@dataclass(frozen=True)
class Corpus:
    name: str
    utterances: list[Utterance]
    # These three are described in `Account`.
    layout: str = ""
    left_out: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def account(self) -> Account:
        return Account(self.name, self.layout, len(self.utterances), self.left_out, self.notes)

    def without(self, reasons: Mapping[str, str]) -> "Corpus":
        """Return the corpus less the utterances with these ids, and its account with the reasons.

        A reason is a cause, such as "too short", or a cause and details: "unreadable: it is empty".
        Ids that are not the corpus's are passed over.
        """
        kept = [u for u in self.utterances if u.id not in reasons]
        dropped = {u.id: reasons[u.id] for u in self.utterances if u.id in reasons}
        return replace(self, utterances=kept, left_out={**self.left_out, **dropped})

    def fingerprint(self) -> str:
        """Return a hash of the utterances' audio and text, in whatever order they are listed."""
        return _hash(*sorted(utterance.fingerprint() for utterance in self.utterances))


def training_keys(utterance: Utterance) -> list[str]:
    """Return the lines by which a model folder records that it was trained on this utterance.

    They are its id, and the hash of its file with its start and end in seconds.
    """
    end = "inf" if utterance.end is None else f"{utterance.end:.2f}"
    return [utterance.id, f"{AUDIO_KEY}{utterance.file.digest()} {utterance.start:.2f} {end}"]


def read_recordings(
    utterances: Iterable[Utterance],
) -> Iterator[tuple[Utterance, Recording | InputError]]:
    """Yield each utterance with its sound, or else its error, decoding each file only once.

    The utterances of one file therefore come together, wherever they were listed.
    """
    by_file: dict[AudioFile, list[Utterance]] = defaultdict(list)
    for utterance in utterances:
        by_file[utterance.file].append(utterance)
    for parts in by_file.values():
        try:
            whole = parts[0].read_whole()
        except InputError as error:
            for utterance in parts:
                yield utterance, error
            continue
        for utterance in parts:
            try:
                yield utterance, utterance.cut_from(whole)
            except InputError as error:
                yield utterance, error


def spread(utterances: list[Utterance], count: int) -> list[Utterance]:
    """Return at most `count` utterances, evenly spread, so that every speaker is there."""
    count = min(count, len(utterances))
    return [utterances[i * len(utterances) // count] for i in range(count)]


def _hash(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
