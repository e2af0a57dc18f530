"""Lesson 8's probes: fitted on the example clips once for everybody, and tested on a visitor's."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import streamlit as st

from asrcore.corpora.examples import example_clips
from asrcore.evaluation.bootstrap import MIN_GROUPS
from asrcore.lessons.probe import (
    Frames,
    Labels,
    Probed,
    Probes,
    label_frames,
    probe_layers,
    read_frames,
)
from asrcore.recognition.delft.recnet import DEFAULT_MODEL as ALIGNER
from asrcore.server.examples import examples
from asrcore.server.window import Window
from asrcore.sound.audio import Recording
from asrcore.ui.network.subjects import Opened, open_subject
from asrcore.ui.shared import models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.reference import Reference


class Speech(NamedTuple):
    """A clip, what it says, and the phoneme of each frame."""

    clip: Recording
    reference: Reference
    labels: Labels
    start: float = 0.0  # in its recording


class Outcome(NamedTuple):
    layers: list[Probed]
    probes: Probes
    baseline: float  # the accuracy of always guessing the commonest phoneme


def labelled_speech(window: Window, reference: Reference) -> Speech:
    """Label the clip on the screen. If it has too few phonemes, an example stands in."""
    speech = _labelled(window.clip, reference)._replace(start=window.start)
    if len(set(speech.labels.segments)) >= MIN_GROUPS:
        return speech
    st.info("This recording has too few phonemes to test a probe on, so an example is shown.")
    return _examples()[0]


def run_probes(name: str, speech: Speech) -> Outcome:
    """Test a network's probes on the speech. If that is an example, they are fitted without it."""
    opened = open_subject(name)
    others = [it for it in _examples() if not np.array_equal(it.clip.samples, speech.clip.samples)]

    def test() -> Outcome:
        probes = _fitted(opened, others)
        baseline = float((speech.labels.phonemes == probes.commonest).mean())
        return Outcome(probe_layers(probes, _read(opened, speech)), probes, baseline)

    return remember(speech.clip, (_versions(opened), "probed", speech.reference.text), test)


def fit_ahead(names: Iterable[str]) -> None:
    """Fit these networks' probes, so that the lesson's first visitor need not wait for them."""
    for name in names:
        _fitted(open_subject(name), _examples())
        run_probes(name, _examples()[0])


def _fitted(opened: Opened, clips: list[Speech]) -> Probes:
    """Return probes fitted on example clips. Everybody shares those, and so their results."""
    key = (_versions(opened), "frames")

    def fit() -> Probes:
        return Probes.fit([remember(it.clip, key, partial(_read, opened, it)) for it in clips])

    return remember(clips[0].clip, (key, *(it.clip.name for it in clips)), fit)


def _versions(opened: Opened) -> Hashable:
    return opened.version, models.version(ALIGNER)


def _examples() -> list[Speech]:
    offered = examples(with_corpora=False)
    return [_labelled(offered[it.id].recording, Reference(it.text)) for it in example_clips()]


def _labelled(clip: Recording, reference: Reference) -> Speech:
    align = partial(label_frames, models.frame_network(ALIGNER), clip, reference.text)
    key = (models.version(ALIGNER), "labels", reference.text)
    return Speech(clip, reference, remember(clip, key, align))


def _read(opened: Opened, speech: Speech) -> Frames:
    return read_frames(opened.subject, opened.blueprint, speech.clip, speech.labels)
