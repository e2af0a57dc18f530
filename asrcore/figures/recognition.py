"""The figures of the Transcribe and Compare pages."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import plotly.graph_objects as go

from asrcore.figures import ctc_panels
from asrcore.figures.panels import tier, waveform
from asrcore.figures.style import GREEN, model_colour
from asrcore.figures.timeline import time_axis
from asrcore.recognition.alignment.reference import AlignedText
from asrcore.recognition.results import Emissions, Features, Transcript, Word
from asrcore.sound.audio import Recording

STAGES = ("Waveform", "Spectrogram", "MFCCs", "Features", "Posteriors", "Best path", "Words")


def sound_to_words(
    clip: Recording,
    offset: float,
    emissions: Emissions | None,
    words: Sequence[Word],
    aligned: AlignedText | None,
    stages: Collection[str] = STAGES,
    mfccs: Features | None = None,
) -> go.Figure:
    """Draw every stage of recognition. The times of `words` are in the whole recording.

    `mfccs` are drawn for a model that reads something else.
    """
    panels = [waveform(clip.samples)] if "Waveform" in stages or not stages else []
    if "Spectrogram" in stages:
        panels.append(ctc_panels.spectrogram(clip.samples))
    received = emissions.features if emissions else None
    reads_mfccs = received is not None and received.name == "MFCCs"
    if "MFCCs" in stages and not reads_mfccs and mfccs and len(mfccs.values):
        panels.append(ctc_panels.features(mfccs, role="what the paper's networks read"))
    is_chosen = "Features" in stages or (reads_mfccs and "MFCCs" in stages)
    if is_chosen and received and received.values.shape[1] > 1:  # a waveform has its own row
        panels.append(ctc_panels.features(received))
    if emissions and "Posteriors" in stages:
        panels.append(ctc_panels.posteriors(emissions, forced=aligned.path if aligned else None))
    if emissions and "Best path" in stages:
        panels.append(ctc_panels.best_path(emissions))
    if "Words" in stages:
        in_clip = [replace(w, start=w.start - offset, end=w.end - offset) for w in words]
        panels.append(ctc_panels.words(in_clip, note="as decoded; orange ones are doubtful"))
        if aligned:
            spans = [(word.start, word.end, word.word) for word in aligned.words]
            note = "the best path that spells the reference"
            panels.append(tier("Forced alignment", spans, colour=GREEN, size=16, note=note))
    return time_axis(panels, clip.duration, offset)


def side_by_side(
    clip: Recording,
    offset: float,
    results: Mapping[str, Emissions | Transcript],
    every_symbol: bool = False,
    notes: Mapping[str, str] | None = None,
) -> go.Figure:
    """Draw a row for each model: its CTC posteriors, or its words if it has none."""
    panels = [ctc_panels.spectrogram(clip.samples, height=70)]
    for name, result in results.items():
        note = notes[name] if notes else ""
        if isinstance(result, Transcript):
            panels.append(ctc_panels.words(result.words, name, f"{note} (words only)".strip()))
        elif every_symbol:
            panels.append(ctc_panels.posteriors(result, name, note=note))
        else:
            panels.append(ctc_panels.spikes(result, name, model_colour(name), note))
    return time_axis(panels, clip.duration, offset)
