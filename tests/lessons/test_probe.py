"""Lesson 8's labels, probe and projections."""

import numpy as np
import pytest

from asrcore.corpora.examples import example_clips
from asrcore.corpora.phone_labels import frame_labels
from asrcore.errors import InputError
from asrcore.lessons.probe import (
    Frames,
    Labels,
    Probe,
    Probes,
    is_clearly_better,
    label_frames,
    probe_layers,
)
from asrcore.recognition.alignment.phone_aligner import align_phones
from asrcore.recognition.delft.recnet import load_recnet


def clip_of(seed, phonemes=100):
    """Two layers: one tells the phoneme, the other only which frames are neighbours."""
    rng = np.random.default_rng(seed)
    segments = np.arange(phonemes).repeat(4)
    labels = rng.integers(1, 6, phonemes)[segments]
    telling = np.eye(6)[labels] + rng.normal(0, 0.1, (len(labels), 6))
    blind = rng.normal(size=(phonemes, 300))[segments] + rng.normal(0, 0.1, (len(labels), 300))
    layers = {"blind": blind.astype(np.float32), "telling": telling.astype(np.float32)}
    return Frames(Labels(0.02 * np.arange(len(labels)), labels, segments), layers)


def test_the_labels_agree_with_pocketsphinxs():
    pytest.importorskip("pocketsphinx")
    clip = example_clips()[0]
    labels = label_frames(load_recnet(), clip.read(), clip.text)
    theirs = frame_labels(align_phones(clip.read(), clip.text).phones, 0.01, 400)
    assert (theirs[(100 * labels.times).astype(int)] == labels.phonemes).mean() > 0.7
    assert labels.phonemes.all()  # silence is left out
    with pytest.raises(InputError, match="more phonemes than fit"):
        label_frames(load_recnet(), clip.read(), clip.text * 20)


def test_a_layer_that_only_knows_its_neighbours_scores_by_chance():
    test = clip_of(1)
    blind, telling = probe_layers(Probes.fit([clip_of(0)]), test)
    assert blind.interval[0] < 0.2 < blind.interval[1] < 0.4 and telling.accuracy > 0.99
    assert is_clearly_better(telling, blind, test.labels)
    assert not is_clearly_better(blind, telling, test.labels)

    x, y = test.layers["blind"], test.labels.phonemes  # with neighbours, it would look perfect
    assert (Probe.fit(x[::2], y[::2]).guess(x[1::2]) == y[1::2]).mean() > 0.9


def test_the_probe_is_the_bayes_classifier_of_gaussians_with_one_covariance():
    rng = np.random.default_rng(0)
    means, mixing = 2 * rng.normal(size=(3, 4)) + 9, rng.normal(size=(4, 4)) * [1, 2, 3, 4]
    labels = rng.choice(3, 20_000, p=[0.6, 0.3, 0.1])
    x = means[labels] + rng.normal(size=(len(labels), 4)) @ mixing
    distances = (((x[:, None] - means) @ np.linalg.inv(mixing)) ** 2).sum(axis=2)
    bayes = (np.log([0.6, 0.3, 0.1]) - distances / 2).argmax(axis=1)
    assert (Probe.fit(x.astype(np.float32), labels, 0).guess(x) == bayes).mean() > 0.99


def test_the_view_by_variance_is_the_plane_of_the_first_two_principal_components():
    clip = clip_of(0)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2)) @ rng.normal(size=(2, 50)) + rng.normal(size=(400, 50))
    frames = Frames(clip.labels, {"x": x.astype(np.float32)})
    (layer,) = probe_layers(Probes.fit([frames]), frames)
    exact = np.linalg.svd((x - x.mean(0)) / x.std(0), full_matrices=False).U[:, :2]
    np.testing.assert_allclose(exact @ exact.T @ layer.by_variance, layer.by_variance, atol=1e-3)
