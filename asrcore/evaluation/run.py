"""Run a model over a corpus. A recording passes through the network once for all its decoders."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.errors import InputError
from asrcore.evaluation.hypotheses import some
from asrcore.evaluation.journal import Journal
from asrcore.evaluation.scores import Output, Scores, scores_path
from asrcore.evaluation.systems import describe, overlap
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.interfaces import AcousticModel, BatchRecogniser, Recogniser
from asrcore.recognition.models import load_recogniser
from asrcore.recognition.results import Emissions, Transcript
from asrcore.sound.audio import SAMPLE_RATE, Recording

_LONGEST_LOSS = 120  # seconds; the loss takes memory in proportion to the square of the length


@dataclass(frozen=True)
class Evaluation:
    scores: list[Scores]  # one for each decoder
    unreadable: list[str]  # a line for each utterance that was left out


def evaluate(
    model: str,
    corpus: Corpus,
    decoders: Sequence[str] = (),
    device: str | None = None,
    progress: Callable[[int], object] = lambda done: None,
    journals: Path | None = None,
    resume: bool = False,
    load: Callable[[str], Recogniser] | None = None,
) -> Evaluation:
    """Score with those of `decoders` that the model has, or else with its best.

    `progress` hears how many utterances are done. Transcripts are kept under `journals`.
    `load` gives a model that is loaded already.
    """
    recogniser = load(model) if load else load_recogniser(model, device)
    chosen = [d for d in decoders if d in recogniser.decoders] or [recogniser.decoders[0]]
    systems = {decoder: describe(model, decoder) for decoder in chosen}
    kept = {
        decoder: Journal(
            journals and scores_path(journals, corpus.name, system, ".jsonl"),
            system.fingerprint,
            resume,
        )
        for decoder, system in systems.items()
    }
    to_do = [u for u in corpus.utterances if any(u.id not in j.outputs for j in kept.values())]
    unreadable: list[str] = []
    cut_off: list[str] = []
    readable = _read(to_do, unreadable)
    done, warm = len(corpus.utterances) - len(to_do), False
    batch_size = recogniser.batch_size if isinstance(recogniser, BatchRecogniser) else 1
    while batch := list(islice(readable, batch_size)):
        if not warm:  # loading a language model is no part of the speed
            _warm_up(recogniser, batch[0], chosen)
            warm = True
        wanted = [d for d in chosen if any(u.id not in kept[d].outputs for u, _ in batch)]
        for decoder, output in _recognise(recogniser, batch, wanted):
            kept[decoder].add(output)
        cut_off += [utterance.id for utterance, recording in batch if recording.cut_off]
        done += len(batch)
        progress(done + len(unreadable))
    if len(unreadable) == len(corpus.utterances):
        raise InputError(f"no recording of {corpus.name} can be read; the first: {unreadable[0]}")

    warnings = [f"cut off or damaged, so heard in part: {some(cut_off)}"] if cut_off else []
    if seen := overlap(model, corpus):
        warnings.append(
            f"{recogniser.name} trained on {len(seen):,} of these {len(corpus.utterances):,} "
            f"utterances ({some(seen)}), so its scores flatter it"
        )
    scores = [Scores.of(systems[d], corpus, kept[d].outputs, warnings) for d in chosen]
    return Evaluation(scores, unreadable)


def letter_loss(emissions: Emissions, text: str) -> float | None:
    """-ln P(text | recording), or None if the network could not have written the text."""
    import torch

    from asrcore.decoding.ctc_loss import ctc_losses

    letters, alphabet = as_spoken(text), emissions.alphabet
    too_long = emissions.duration > _LONGEST_LOSS or not len(emissions.log_probs)
    if not alphabet.spells or alphabet.unknown(letters) or too_long:
        return None
    loss = ctc_losses(torch.tensor(emissions.log_probs)[None], [alphabet.encode(letters)]).item()
    return loss if math.isfinite(loss) else None


def _read(
    utterances: list[Utterance], unreadable: list[str]
) -> Iterator[tuple[Utterance, Recording]]:
    whole: dict[Path, Recording] = {}  # the last file, since segments of one come in a row
    for utterance in utterances:
        try:
            if utterance.audio not in whole:
                whole = {utterance.audio: utterance.read_whole()}
            yield utterance, utterance.cut_from(whole[utterance.audio])
        except InputError as error:
            unreadable.append(str(error))


def _warm_up(
    recogniser: Recogniser, first: tuple[Utterance, Recording], decoders: list[str]
) -> None:
    utterance, recording = first
    start = replace(recording, samples=recording.samples[: 2 * SAMPLE_RATE])
    list(_recognise(recogniser, [(utterance, start)], decoders))


def _recognise(
    recogniser: Recogniser, batch: list[tuple[Utterance, Recording]], decoders: list[str]
) -> Iterator[tuple[str, Output]]:
    if isinstance(recogniser, BatchRecogniser):
        texts, seconds = _timed(recogniser.texts, [recording for _, recording in batch])
        for (utterance, recording), text in zip(batch, texts, strict=True):
            yield decoders[0], Output(utterance.id, text, recording.duration, seconds / len(batch))
        return
    for utterance, recording in batch:
        source: Any = recording
        decode: Callable[..., Transcript] = recogniser.transcribe
        shared, loss = 0.0, None
        if isinstance(recogniser, AcousticModel):
            source, shared = _timed(recogniser.emit, recording)
            decode, loss = recogniser.decode, letter_loss(source, utterance.text)
        for decoder in decoders:
            heard, own = _timed(decode, source, decoder)
            yield decoder, Output(utterance.id, heard.text, recording.duration, shared + own, loss)


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return function(*arguments), time.perf_counter() - began
