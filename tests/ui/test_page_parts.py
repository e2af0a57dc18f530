"""What the pages are made of, without a model or a browser."""

import numpy as np
import pytest

from asrcore.errors import InputError
from asrcore.figures import ctc_panels, panels
from asrcore.figures.reliability import wilson_interval
from asrcore.figures.timeline import time_axis
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.language.word_columns import word_columns
from asrcore.recognition.alignment.reference import align_text, time_reference
from asrcore.recognition.results import Emissions, Features, Transcript, Word


def emissions_of(path):
    rows = np.eye(29)[[ENGLISH_LETTERS.labels.index(symbol) for symbol in path]]
    features = Features(np.zeros((len(path), 2), np.float32), "MFCCs", 0.1)
    log_probs = np.log(rows * 0.71 + 0.01).astype(np.float32)
    return Emissions(features, log_probs, ENGLISH_LETTERS, 0.1, len(path) / 10, "cpu", 0)


def test_a_figure_of_an_hour_is_small_and_keeps_its_spikes():
    rng = np.random.default_rng(0)
    chances = np.zeros((120_000, 29), np.float32)
    chances[77_777, 5] = 1
    rows = [
        panels.waveform(rng.random(5_000_000, np.float32)),
        panels.heatmap("Features", rng.random((120_000, 40), np.float32), 0.03),
        panels.probabilities("Posteriors", chances, 0.03, ENGLISH_LETTERS.labels),
        panels.line("Line", rng.random(120_000), 0.03),
    ]
    assert len(time_axis(rows, 3600).to_json()) < 1_000_000  # the sound takes the other half
    drawn = rows[2].traces[0]
    assert drawn["x0"] + drawn["dx"] * drawn["z"][5].argmax() == pytest.approx(2333.3, abs=1.2)


def test_every_row_shares_one_axis_that_tells_the_time_of_the_whole_recording():
    heard = emissions_of("_hh_i_")
    rows = [ctc_panels.posteriors(heard), ctc_panels.best_path(heard)]
    figure = time_axis(rows, 0.6, offset=40).to_dict()
    posteriors, boxes, letters = figure["data"]
    assert figure["layout"]["xaxis"]["range"] == [40, 40.6]
    assert "xaxis2" not in figure["layout"]
    assert posteriors["x0"] == pytest.approx(40.05)
    assert boxes["base"] == [40, 40.1, 40.3, 40.4, 40.5]
    assert (letters["text"], letters["x"]) == (["h", "i"], [40.2, 40.45])


@pytest.mark.parametrize(("count", "every"), [(26, 1), (64, 1), (2048, 32)])
def test_features_are_drawn_whole_or_sampled_evenly_at_their_true_index(count, every):
    values = np.tile(np.arange(count, dtype=np.float32), (5, 1))
    drawn = ctc_panels.features(Features(values, "numbers", 0.01)).traces[0]
    assert drawn["z"][:, 0].tolist() == list(range(0, count, every))
    assert (drawn["y0"], drawn["dy"]) == (0, every)


def test_a_reliability_bin_with_no_right_word_still_has_an_interval():
    low, high = wilson_interval(np.array([0, 0.5]), np.array([10, 100]))
    assert [*low, *high] == pytest.approx([0, 0.404, 0.278, 0.596], abs=0.001)


def test_typed_text_is_aligned_where_it_was_said_even_if_misheard():
    aligned = align_text(emissions_of("__ge_ __ann_"), "Go, on!")
    times = [(w.word, round(w.start, 1), round(w.end, 1)) for w in aligned.words]
    assert [(word, end) for word, _, end in times] == [("go", 0.4), ("on", 1.1)]
    assert times[0][1] == 0.2


@pytest.mark.parametrize(("text", "cause"), [("too long", "more letters"), ("да", "no output")])
def test_text_that_cannot_be_aligned_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        align_text(emissions_of("_go_"), text)


def test_a_long_reference_takes_its_times_from_the_words_heard():
    words = (Word("one", 1, 2, 1), Word("to", 30, 31, 1), Word("Four.", 60, 61, 1))
    timed = time_reference("One two four five", Transcript("m", "d", 62, words))
    assert timed == [(1, "one"), (30, "two"), (60, "four"), (60, "five")]


def test_misspelt_words_line_up_under_the_reference():
    columns = word_columns(["a litl boi", "little bo y ran", ""], "the little boy")
    assert [column.expected for column in columns] == ["the", "little", "boy"]
    assert [column.cells for column in columns] == [
        ("a", "", ""),
        ("litl", "little", ""),
        ("boi", "bo y ran", ""),
    ]


def test_without_a_reference_the_majority_is_expected_and_a_tie_is_not():
    columns = word_columns(["the cat sat", "the cat set", "the cap sit"])
    assert [column.expected for column in columns] == ["the", "cat", None]
    assert word_columns(["", ""]) == []
