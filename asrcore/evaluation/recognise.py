"""Run a model over a corpus. A recording passes through the network once for all its decoders."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from asrcore.corpora.corpus import Corpus, Utterance, read_recordings
from asrcore.errors import InputError
from asrcore.evaluation.journal import Journal
from asrcore.evaluation.scores import Output
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.interfaces import AcousticModel, BatchRecogniser, Recogniser
from asrcore.recognition.results import Emissions
from asrcore.sound.audio import SAMPLE_RATE, Recording

_LONGEST_LOSS = 120  # seconds; the loss takes memory in proportion to the square of the length
_WARM_UP_SAMPLES = 2 * SAMPLE_RATE

Batch = list[tuple[Utterance, Recording]]


def recognise_corpus(
    recogniser: Recogniser,
    corpus: Corpus,
    journals: Sequence[Journal],
    progress: Callable[[int], object],
) -> dict[str, str]:
    """Add to each decoder's journal the utterances that it lacks.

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

    recordings = readable()
    batch_size = recogniser.batch_size if isinstance(recogniser, BatchRecogniser) else 1
    is_warm = False
    while batch := list(islice(recordings, batch_size)):
        if not is_warm:  # loading a language model is no part of the speed
            utterance, recording = batch[0]
            opening = replace(recording, samples=recording.samples[:_WARM_UP_SAMPLES])
            scratch = [Journal(journal.system) for journal in journals]
            _recognise(recogniser, [(utterance, opening)], scratch, stopwatch)
            is_warm = True
        _recognise(recogniser, batch, journals, stopwatch)
        done += len(batch)
        stopwatch.report()
    return unreadable


def letter_loss(emissions: Emissions, text: str) -> float | None:
    """Return -ln P(text | recording), or None if the network could not have written the text."""
    import torch

    from asrcore.decoding.ctc_loss import ctc_losses

    letters, alphabet = as_spoken(text), emissions.alphabet
    too_long = emissions.duration > _LONGEST_LOSS or not len(emissions.log_probs)
    if not alphabet.spells or alphabet.unknown(letters) or too_long:
        return None
    loss = ctc_losses(torch.tensor(emissions.log_probs)[None], [alphabet.encode(letters)]).item()
    return loss if math.isfinite(loss) else None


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
    recogniser: Recogniser, batch: Batch, journals: Sequence[Journal], stopwatch: _Stopwatch
) -> None:
    """Add the batch's outputs to the journals that lack them."""
    if isinstance(recogniser, BatchRecogniser) and len(recogniser.decoders) == 1:
        stopwatch.lap()
        texts = recogniser.texts([recording for _, recording in batch])
        seconds = stopwatch.lap() / len(batch)
        for (utterance, recording), text in zip(batch, texts, strict=True):
            journals[0].add(utterance, _output(utterance, recording, text, seconds))
        return

    for utterance, recording in batch:
        lacking = [journal for journal in journals if utterance.id not in journal.outputs]
        stopwatch.lap()
        if isinstance(recogniser, AcousticModel):
            emissions = recogniser.emit(recording, stopwatch.report)
            network_seconds = stopwatch.lap()
            loss = letter_loss(emissions, utterance.text)
            for journal in lacking:
                stopwatch.lap()
                text = recogniser.decode(
                    emissions, journal.system.decoder, None, stopwatch.report
                ).text
                seconds = network_seconds + stopwatch.lap()
                journal.add(utterance, _output(utterance, recording, text, seconds, loss))
        else:
            for journal in lacking:
                decoder = journal.system.decoder
                text = recogniser.transcribe(recording, decoder, None, stopwatch.report).text
                journal.add(utterance, _output(utterance, recording, text, stopwatch.lap()))


def _output(
    utterance: Utterance, recording: Recording, text: str, seconds: float, loss: float | None = None
) -> Output:
    caveat = ""
    if recording.cut_off:
        caveat = "cut off or damaged, so the models heard only a part"
    elif recording.tracks_left_out:
        caveat = "several sound tracks, of which the models heard only one"
    return Output(utterance.id, text, recording.duration, seconds, loss, caveat)
