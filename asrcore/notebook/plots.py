"""The figure that each result's `plot` method returns. They are made of the pages' own parts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from typing import TypeVar

import plotly.graph_objects as go

from asrcore.errors import InputError
from asrcore.evaluation.breakdown import Breakdown
from asrcore.evaluation.groups import LENGTH, column_names, group_by_length
from asrcore.evaluation.outcome import Evaluation
from asrcore.evaluation.scores import Scores
from asrcore.evaluation.sweeps import AXES, swept
from asrcore.figures import ctc_panels
from asrcore.figures.error_rates import wer_against, wer_by_group, wer_by_system
from asrcore.figures.panels import tier
from asrcore.figures.recognition import sound_to_words
from asrcore.figures.scores import head_to_head
from asrcore.figures.timeline import time_axis
from asrcore.notebook.theme import app_template
from asrcore.recognition.results import Emissions, Phoneme, PhonemeTranscript, Transcript, Word
from asrcore.sound.audio import SAMPLE_RATE, Recording

DRAWN_SECONDS = 60

Timed = TypeVar("Timed", Word, Phoneme)


def plot(result: object, *arguments: object) -> go.Figure:
    """Return a result's figure in the app's colours."""
    figure = _figure(result, *arguments)
    figure.layout.template = app_template()
    return figure


def excerpt(emissions: Emissions, start: float, end: float) -> Emissions:
    """Return the features and posteriors from `start` to `end`, in seconds."""

    def rows(hop: float) -> slice:
        return slice(round(start / hop), max(round(end / hop), round(start / hop) + 1))

    features = emissions.features
    return replace(
        emissions,
        features=replace(features, values=features.values[rows(features.hop)]),
        log_probs=emissions.log_probs[rows(emissions.hop)],
        duration=end - start,
    )


@singledispatch
def _figure(result: object, *arguments: object) -> go.Figure:
    raise NotImplementedError(type(result))


@_figure.register
def _recording(recording: Recording, start: float, end: float | None) -> go.Figure:
    end = _end(recording.duration, start, end)
    clip = Recording(recording.samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE) + 1])
    return sound_to_words(clip, start, None, (), None, ("Waveform", "Spectrogram"))


@_figure.register
def _emissions(emissions: Emissions, start: float, end: float | None) -> go.Figure:
    end = _end(emissions.duration, start, end)
    start = min(int(start / emissions.hop), len(emissions.log_probs) - 1) * emissions.hop
    part = excerpt(emissions, start, end)
    frames, coefficients = part.features.values.shape
    # A long recording keeps no features, and an outside model may read the bare waveform.
    panels = [ctc_panels.features(part.features)] if frames and coefficients > 1 else []
    if part.alphabet.spells:
        panels += [ctc_panels.posteriors(part), ctc_panels.best_path(part)]
    else:
        panels.append(ctc_panels.posteriors(part, "Phone posteriors"))
    return time_axis(panels, part.duration, start)


@_figure.register
def _transcript(
    transcript: Transcript | PhonemeTranscript, start: float, end: float | None
) -> go.Figure:
    end = _end(transcript.duration, start, end)
    note = "as decoded; orange ones are doubtful"
    panels = [ctc_panels.words(_between(transcript.words, start, end), note=note)]
    if isinstance(transcript, PhonemeTranscript):
        phonemes = _between(transcript.phonemes, start, end)
        panels.insert(0, tier("Phonemes", [(p.start, p.end, p.phoneme) for p in phonemes]))
    return time_axis(panels, end - start, start)


@_figure.register
def _scores(scores: Scores, other: Scores | None) -> go.Figure:
    if other:
        return head_to_head(scores, other)
    return wer_by_group([Breakdown.of(scores, LENGTH, group_by_length([scores]))])


@_figure.register
def _breakdown(breakdown: Breakdown) -> go.Figure:
    return wer_by_group([breakdown])


@_figure.register
def _evaluation(evaluation: Evaluation, against: str | None) -> go.Figure:
    settings = swept(evaluation.merged)
    against = against or next(iter([*settings, *evaluation.by]), None)
    if against is None:
        return wer_by_system(evaluation.merged)
    if against in settings:
        return wer_against(evaluation.merged, against)
    if against in AXES and against not in column_names(evaluation.corpus):
        raise InputError(f"no system was scored with several values of {against}")
    return wer_by_group(evaluation.breakdowns(against))


def _end(duration: float, start: float, end: float | None) -> float:
    """Return where a figure that begins at `start` ends."""
    end = min(start + DRAWN_SECONDS if end is None else end, duration)
    if not 0 <= start < end:
        raise InputError(f"start and end must lie in order between 0 and {duration:.1f} s")
    return end


def _between(items: Sequence[Timed], start: float, end: float) -> list[Timed]:
    """Return the words or phonemes that reach into this span, timed from its start."""
    inside = (item for item in items if item.end >= start and item.start <= end)
    return [replace(item, start=item.start - start, end=item.end - start) for item in inside]
