import bz2
import random
from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest
import torch

from asrcore.corpora.texts import read_lines
from asrcore.decoding.beam import beam_search, self_loops
from asrcore.decoding.phoneme_runs import Run
from asrcore.decoding.pprnn.indications import Reading
from asrcore.decoding.pprnn.joint import error_features
from asrcore.decoding.pprnn.scorer import PredictorScorer
from asrcore.errors import InputError
from asrcore.evaluation.delft.pprnn_measures import (
    RECALLS,
    parsing_errors,
    precisions,
    wrong_places,
)
from asrcore.language.alphabet import FRAME_PHONES, PHONES
from asrcore.language.error_rates import count_errors
from asrcore.language.lexicon import pronounce
from asrcore.language.phoneme_streams import Text
from asrcore.language.phones import IPA
from asrcore.language.typed_phonemes import read_typed, with_error
from asrcore.networks.elman import CELLS, Elman
from asrcore.recognition.delft.correction import repair, search, search_symbols, to_words
from asrcore.recognition.delft.predictor import SETTINGS, Predictor, Thresholds
from asrcore.store import ModelFolder
from asrcore.training.recipe import read_recipe
from asrcore.training.train import train

WORDS = "splendid monkey volcano giraffe"
SMALL = ["task.random_words=12000", "network.hidden=32", "training.learning_rate=0.02"]


def labels_of(text):
    return [FRAME_PHONES.index(phone) for word in pronounce(text) for phone in word]


def runs_of(labels):
    return [Run(label, 4 * i, 4 * i + 4) for i, label in enumerate(labels)]


def in_order(runs):
    edges = [edge for run in runs for edge in run[1:]]
    return edges == sorted(edges) and all(run.start < run.end for run in runs)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("pprnn")
    (text := place / "words.txt").write_text(WORDS)
    return train(read_recipe("pprnn-15", SMALL), [text], text, place / "model", "cpu")


@pytest.fixture(scope="module")
def predictor(folder):
    return Predictor(folder)


@pytest.mark.parametrize("cell", CELLS)
@torch.no_grad()
def test_single_steps_equal_the_fused_layer(cell):
    torch.manual_seed(0)
    network, symbols = Elman(5, 8, 3, cell), torch.randint(5, (2, 6))
    memory = torch.zeros(2, network.memory_size)
    for t, whole in enumerate(network(symbols)[0].unbind(1)):
        logits, memory = network.step(symbols[:, t], memory)
        torch.testing.assert_close(logits, whole)


def test_the_talks_measures_by_hand():
    reading = Reading(np.array([0, 1]), np.array([[0.7, 0.2, 0.1]] * 2), np.zeros(2))
    assert reading.s_e == pytest.approx([0.14, 1.14])
    assert reading.e_indication == pytest.approx([1, 1.14 / 0.14])
    certain = Reading(np.array([0, 1]), np.array([[1.0, 0.0]] * 2), np.zeros(2))
    assert certain.e_indication[0] == 1
    assert 1e6 < certain.e_indication[1] < np.inf


def test_the_joint_indications_features_by_hand():
    posteriors = np.array([[0.1, 0.7, 0.1, 0.1], [0.1, 0.5, 0.1, 0.3], [0.05, 0.1, 0.8, 0.05]])
    predictions = np.array([[0, 0.5, 0.25, 0.25], [0, 0.1, 0.1, 0.8]])
    first, second = error_features([Run(1, 0, 2), Run(2, 2, 3)], np.log(posteriors), predictions)
    assert np.exp(first[1:4]) == pytest.approx([0.6 / 0.4, 2, 10])
    assert np.exp(second[1:3]) == pytest.approx([0.8 / 0.2, 10])
    # Label 3 was predicted at 0.8, and reached a posterior of 0.3 between the two phonemes.
    assert np.exp(second[5]) == pytest.approx(0.8 * 0.3, abs=0.002)


def test_a_stream_keeps_its_word_starts_aside():
    stream = Text.of(["Big, 2", "слово dogs!"]).stream(np.random.default_rng(0))
    assert [FRAME_PHONES[i] for i in stream.labels[:5]] == ["B", "IH", "G", "T", "UW"]
    assert stream.starts_word.nonzero()[0].tolist() == [0, 3, 5]


def test_text_is_read_packed_or_refused_by_name(tmp_path):
    (packed := tmp_path / "book.txt.bz2").write_bytes(bz2.compress(b"one\ntwo"))
    assert list(read_lines(packed)) == ["one\n", "two"]
    (tmp_path / "wide.txt").write_text("one", "utf-16")
    with pytest.raises(InputError, match=r"wide\.txt: not UTF-8"):
        list(read_lines(tmp_path))


def test_too_little_text_is_refused(tmp_path):
    (text := tmp_path / "empty.txt").write_text("")
    with pytest.raises(InputError, match=r"empty\.txt: too little"):
        train(read_recipe("pprnn-15"), [text], text, tmp_path / "model", "cpu")


def test_both_parsers_find_the_words_of_a_small_vocabulary(predictor):
    stream = Text.drawn_from(WORDS.split(), 400, np.random.default_rng(1))
    stream = stream.stream(np.random.default_rng(1))  # longer than the network reads at once
    reading = predictor.read(stream.labels.tolist())
    for found in reading.starts_at_peaks(0.5, -2), reading.starts_by_output():
        assert parsing_errors([found], [stream.starts_word])["total"] < 0.1


def test_the_boundary_output_hears_only_four_phonemes_ahead(predictor):
    reference = labels_of(WORDS)
    first, second = predictor.read(reference), predictor.read([*reference[:10], 7, *reference[11:]])
    assert (first.boundary != second.boundary).argmax() == 10 - 4
    assert (first.predictions != second.predictions).any(axis=1).argmax() == 11


@pytest.mark.parametrize("error", [[], [FRAME_PHONES.index("OY")]], ids=["deleted", "substituted"])
def test_an_error_inside_a_word_is_mended(predictor, error):
    reference = labels_of(WORDS)
    hypothesis = runs_of([*reference[:3], *error, *reference[4:]])
    assert predictor.read([run.label for run in hypothesis]).e_indication.argmax() in (3, 4)
    rule = repair(hypothesis, predictor, Thresholds(gain=2))
    for mended in rule, search_symbols(hypothesis, predictor):
        assert [run.label for run in mended] == reference
        assert in_order(mended)
    assert repair(hypothesis, predictor, Thresholds(e_indication=np.inf)) == hypothesis
    assert repair(runs_of(reference), predictor, Thresholds(gain=2)) == runs_of(reference)


@pytest.mark.parametrize("seed", range(3))
def test_an_unpruned_search_equals_exhaustive_search(predictor, seed):
    scores = np.random.default_rng(seed).normal(size=(4, 3)) * 8  # silence and two phonemes

    def total(path):
        reference = [label for label, _ in groupby(path) if label]
        language = np.log(predictor.read(reference).predictions[range(len(reference)), reference])
        return scores[range(4), path].sum() + (0.5 * language + 1).sum()

    scorer = PredictorScorer(predictor, weight=0.5, bonus=1)
    [best] = beam_search(scores, self_loops(np.zeros((3, 3))), scorer, 500, add_paths=False)
    assert best.score == pytest.approx(max(map(total, product(range(3), repeat=4))), abs=1e-3)


@pytest.mark.parametrize("hop", [0.01, 0.016])
def test_the_search_finds_words_planted_in_noise(predictor, hop):
    reference = labels_of(WORDS)
    path = np.repeat([0, *reference, 0], 5)
    scores = np.random.default_rng(0).normal(size=(len(path), 40)) * 0.5
    scores[range(len(path)), path] += 4
    scores[20:25, FRAME_PHONES.index("OY")] += 4.5  # the sound alone would get this one wrong
    found = search(scores, hop, predictor)
    assert [run.label for run in found] == reference
    assert in_order(found)
    assert all(abs(run.start - 5 * (i + 1)) <= 1 for i, run in enumerate(found))


def test_nothing_in_gives_nothing_out(predictor):
    assert len(predictor.read([]).starts_by_output()) == 0
    assert repair([], predictor) == search_symbols([], predictor) == []
    assert to_words([], 0.01, Thresholds()) == ()


def test_words_come_through_a_wrong_and_a_lost_phoneme():
    reference = labels_of("he had plunged into the dark woods beyond")
    hypothesis = runs_of(
        [*reference[:7], FRAME_PHONES.index("ER"), *reference[8:20], *reference[21:]]
    )
    words = to_words(hypothesis, 0.02, thresholds=Thresholds())
    assert " ".join(word.word for word in words) == "he had plunged into the dark woods beyond"
    assert in_order([Run(0, w.start, w.end) for w in words])
    assert (words[0].start, words[0].end, words[-1].end) == (0, 0.16, hypothesis[-1].end * 0.02)


def test_damaged_thresholds_are_named(tmp_path):
    (tmp_path / SETTINGS).write_text('{"s_e": "high", "search": {}}')
    with pytest.raises(InputError, match=r"thresholds\.json is missing or damaged"):
        Thresholds.of(ModelFolder(tmp_path))


def test_search_weights_follow_the_frame_rate():
    tuned = replace(Thresholds(), search={16: (2.0, 1.0), 10: (3.0, 0.0)})
    assert tuned.search_weights(0.01) == (3.0, 0.0)
    assert tuned.search_weights(0.032) == (1.0, 0.5)


def test_parsing_errors_are_missed_plus_false_per_true_boundary():
    true, found = np.array([[1, 0, 1, 0, 1, 0], [1, 1, 1, 1, 0, 0]], bool)
    assert parsing_errors([found], [true]) == {"missed": 0.5, "false": 1.0, "total": 1.5}


def test_a_deletion_marks_the_phoneme_after_it():
    assert wrong_places("abcdefg", "axcefyg").nonzero()[0].tolist() == [1, 3, 5]


def test_precision_matches_trying_every_threshold():
    rng = np.random.default_rng(0)
    wrong = rng.random(200) < 0.3
    suspicion = (wrong + rng.normal(size=200)).round(1)  # with ties
    flagged = [wrong[suspicion >= threshold] for threshold in np.unique(suspicion)[::-1]]
    for recall, precision in zip(RECALLS, precisions(suspicion, wrong), strict=True):
        first = next(f for f in flagged if f.sum() >= recall * wrong.sum() - 1e-9)
        assert precision == pytest.approx(first.mean())


def test_typed_phonemes():
    assert read_typed("/hh/ ah0, L OW1") == ["HH", "AH", "L", "OW"]
    assert read_typed("/h ə l oʊ/") == ["HH", "AH", "L", "OW"]
    assert read_typed(" ".join(IPA[phone] for phone in PHONES)) == list(PHONES)
    for text, message in ("HH SIL", "SIL is not a phoneme"), ("B " * 301, "limit of 300"):
        with pytest.raises(InputError, match=message):
            read_typed(text)
    for kind in "substitution", "deletion", "insertion":
        counts = count_errors(["B", "IY"], with_error(["B", "IY"], kind, random.Random(0)))
        assert counts.errors == getattr(counts, f"{kind}s") == 1
