"""Run a model over a corpus. A sound passes through the network once for all its decoders."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

from asrcore.corpora.corpus import Corpus, Utterance, read_recordings
from asrcore.errors import InputError
from asrcore.evaluation.journal import Journal
from asrcore.evaluation.scores import Output
from asrcore.evaluation.settings import with_noise
from asrcore.language.error_rates import count_errors
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.interfaces import AcousticModel, BatchRecogniser, Recogniser
from asrcore.recognition.results import Emissions, Transcript
from asrcore.sound.audio import SAMPLE_RATE, Recording

_LONGEST_LOSS = 120  # seconds; the loss takes memory in proportion to the square of the length
_WARM_UP_SAMPLES = 2 * SAMPLE_RATE

Batch = list[tuple[Utterance, Recording]]
Journals = Mapping[Journal, BeamSettings | None]  # each with its decoder's settings


def recognise_corpus(
    recogniser: Recogniser,
    corpus: Corpus,
    journals: Journals,
    progress: Callable[[int], object],
) -> dict[str, str]:
    """Add to each setting's journal the utterances that it lacks.

    Returns the error of each recording that could not be read, by utterance id. `progress` gets
    the number of utterances done, also between the pieces of a long one.
    """
    waiting = [u for u in corpus.utterances if any(u.id not in j.outputs for j in journals)]
    done = len(corpus.utterances) - len(waiting)
    unreadable: dict[str, str] = {}
    stopwatch = _Stopwatch(lambda: progress(done + len(unreadable)))

    def readable() -> Iterator[tuple[Utterance, Recording]]:
        for utterance, recording in read_recordings(waiting):
            if isinstance(recording, InputError):
                unreadable[utterance.id] = str(recording)
                stopwatch.report()
            else:
                yield utterance, recording

    by_noise: dict[float | None, dict[Journal, BeamSettings | None]] = {}
    for journal, beam in journals.items():
        by_noise.setdefault(journal.system.noise, {})[journal] = beam
    recordings = readable()
    batch_size = recogniser.batch_size if isinstance(recogniser, BatchRecogniser) else 1
    is_warm = False
    while batch := list(islice(recordings, batch_size)):
        if not is_warm:  # loading a language model is no part of the speed
            utterance, recording = batch[0]
            opening = replace(recording, samples=recording.samples[:_WARM_UP_SAMPLES])
            first = next(iter(by_noise.values()))
            scratch = {Journal(j.system, j.language): beam for j, beam in first.items()}
            _recognise(recogniser, [(utterance, opening)], scratch, stopwatch)
            is_warm = True
        for noise, its_journals in by_noise.items():
            noisy = [
                (utterance, with_noise(recording, noise))
                for utterance, recording in batch
                if any(utterance.id not in journal.outputs for journal in its_journals)
            ]
            if noisy:
                _recognise(recogniser, noisy, its_journals, stopwatch)
        done += len(batch)
        stopwatch.report()
    return unreadable


def letter_loss(emissions: Emissions, text: str) -> float | None:
    """Return -ln P(text | recording), or None if the network could not have written the text."""
    import torch

    from asrcore.decoding.ctc_loss import ctc_losses

    alphabet = emissions.alphabet
    letters = as_spoken(text, alphabet.language)
    too_long = emissions.duration > _LONGEST_LOSS or not len(emissions.log_probs)
    if not alphabet.spells or alphabet.unknown(letters) or too_long:
        return None
    loss = ctc_losses(torch.tensor(emissions.log_probs)[None], [alphabet.encode(letters)]).item()
    return loss if math.isfinite(loss) else None


def closest_reading(transcript: Transcript, reference: str, language: str) -> str:
    """Return the text with the fewest word errors that the n best readings can be joined into.

    The passages of a long recording are settled one by one, which may miss a better join.
    """
    passages = [
        [reading.text for reading in readings]
        for _, readings in groupby(transcript.alternatives, key=lambda reading: reading.start)
    ]
    words = as_spoken(reference, language).split()
    chosen = [readings[0] for readings in passages]
    for number, readings in enumerate(passages):
        before, after = " ".join(chosen[:number]), " ".join(chosen[number + 1 :])
        errors = [
            count_errors(words, f"{before} {text} {after}".split()).errors for text in readings
        ]
        chosen[number] = readings[errors.index(min(errors))]
    return " ".join(chosen)


class _Stopwatch:
    """Times recognition, less the time spent reporting progress, which may wait in a queue."""

    def __init__(self, report: Callable[[], object]) -> None:
        self._report = report
        self._began = time.perf_counter()

    def lap(self) -> float:
        """Return the seconds since the last lap, and start the next."""
        began, self._began = self._began, time.perf_counter()
        return self._began - began

    def report(self, share: float = 1.0) -> None:
        paused = time.perf_counter()
        self._report()
        self._began += time.perf_counter() - paused


def _recognise(
    recogniser: Recogniser, batch: Batch, journals: Journals, stopwatch: _Stopwatch
) -> None:
    """Add the batch's outputs to the journals that lack them, which all have the same noise."""
    if isinstance(recogniser, BatchRecogniser) and len(journals) == len(recogniser.decoders) == 1:
        [journal] = journals
        stopwatch.lap()
        texts = recogniser.texts([recording for _, recording in batch])
        seconds = stopwatch.lap() / len(batch)
        for (utterance, recording), text in zip(batch, texts, strict=True):
            journal.add(utterance, _output(utterance, recording, text, seconds))
        return

    for utterance, recording in batch:
        lacking = {j: beam for j, beam in journals.items() if utterance.id not in j.outputs}
        network_seconds, loss = 0.0, None
        if isinstance(recogniser, AcousticModel):
            stopwatch.lap()
            emissions = recogniser.emit(recording, stopwatch.report)
            network_seconds = stopwatch.lap()
            loss = letter_loss(emissions, utterance.text)
            decode = partial(recogniser.decode, emissions)
        else:
            decode = partial(recogniser.transcribe, recording)
        for journal, beam in lacking.items():
            stopwatch.lap()
            transcript = decode(journal.system.decoder, beam, stopwatch.report)
            seconds = network_seconds + stopwatch.lap()
            output = _output(utterance, recording, transcript.text, seconds, loss)
            if beam and beam.n_best:
                oracle = closest_reading(transcript, utterance.text, journal.language)
                output = replace(output, oracle=oracle)
            journal.add(utterance, output)


def _output(
    utterance: Utterance, recording: Recording, text: str, seconds: float, loss: float | None = None
) -> Output:
    caveat = ""
    if recording.cut_off:
        caveat = "cut off or damaged, so the models heard only a part"
    elif recording.tracks_left_out:
        caveat = "several sound tracks, of which the models heard only one"
    return Output(utterance.id, text, recording.duration, seconds, loss, caveat)
