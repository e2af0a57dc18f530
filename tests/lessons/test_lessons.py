"""What the lessons compute, against torch, jiwer, the talk's figures and exhaustive search."""

import math
from collections import defaultdict
from itertools import groupby, product

import jiwer
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some

from asrcore.corpora.examples import example_clips
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.language.error_rates import ErrorCounts
from asrcore.language.normaliser import normalise
from asrcore.lessons import ctc_paths, homophones, memory, mfcc, prediction, viterbi
from asrcore.lessons.edit_grid import fill_grid
from asrcore.lessons.typed import read_text
from asrcore.networks.layers import CELLS
from asrcore.networks.rnn import CtcRnn
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import read_audio
from asrcore.sound.features import FrontEnd
from asrcore.store import ROOT
from asrcore.training.recipe import read_recipe


@pytest.fixture(scope="module")
def speech():
    return read_audio(ROOT / "asrcore" / "examples" / "morning.flac").samples


def units(symbols):
    return [ENGLISH_LETTERS.labels.index(symbol) for symbol in symbols]


def posteriors(steps, seed=0, symbols="_ab"):
    """Random, and all but impossible outside `symbols`."""
    logits = np.full((steps, len(ENGLISH_LETTERS)), -60.0)
    logits[:, units(symbols)] = np.random.default_rng(seed).normal(size=(steps, len(symbols)))
    return torch.from_numpy(logits).log_softmax(1).numpy()


def every_path(log_probs, symbols="_ab"):
    for path in product(symbols, repeat=len(log_probs)):
        text = "".join(symbol for symbol, _ in groupby(path)).replace("_", "")
        yield path, text, math.exp(log_probs[range(len(path)), units(path)].sum())


def test_each_stage_follows_from_the_last_and_ends_in_what_the_networks_read(speech):
    stages = mfcc.stages(speech)
    power = np.abs(np.fft.rfft(stages.frames * mfcc.WINDOW)) ** 2
    np.testing.assert_allclose(stages.power, power, atol=1e-5 * power.max())
    np.testing.assert_allclose(stages.mel, power @ mfcc.FILTERS, atol=1e-5 * power.max())
    np.testing.assert_allclose(stages.mfccs, stages.centred @ mfcc.DCT, atol=1e-3)
    theirs = FrontEnd(**read_recipe("bigru")["features"])(torch.from_numpy(speech)[None])[0]
    np.testing.assert_allclose(stages.mfccs[:, : mfcc.FRONT_END.width], theirs, atol=1e-3)


def test_more_coefficients_sound_more_like_the_recording(speech):
    log_mel = mfcc.stages(speech).log_mel
    np.testing.assert_allclose(mfcc.keep(log_mel, mfcc.BANDS), log_mel, atol=1e-3)
    likeness = []
    for count in (1, 4, mfcc.BANDS):
        again = mfcc.stages(mfcc.resynthesise(mfcc.keep(log_mel, count), True, 0.5)).log_mel
        likeness.append(np.corrcoef(log_mel[1 : len(again) + 1].flat, again.flat)[0, 1])
    assert likeness == sorted(likeness) and likeness[-1] > 0.9
    assert (mfcc.share_kept(log_mel, 1), mfcc.share_kept(log_mel, mfcc.BANDS)) == (0, 1)


@pytest.mark.parametrize("cell", CELLS)
def test_gates_and_gradients_are_those_of_the_whole_network(cell):
    torch.manual_seed(0)
    network = CtcRnn(4, 29, cell, layers=2, units=6).eval().requires_grad_(False)
    x = torch.randn(1, 3 * 80, 4, requires_grad=True)
    inside = memory.look_inside(network, x[0].detach().numpy(), layer=1)
    assert inside.values["h"].shape == (80, 6) and inside.difference < 1e-5
    assert (inside.half_life(0) is None) == cell.endswith("rnn")

    best = network(x).heads["letters"][0, 70].max()
    (best - (1 - best.exp()).log()).backward()
    sizes = x.grad.double().reshape(80, -1).norm(dim=1)[:71].flip(0)
    reach = memory.gradient_reach(network, x[0].detach().numpy(), 70)
    assert len(reach) == memory.STEPS_BACK + 1
    np.testing.assert_allclose(reach[:20], (sizes / sizes.max())[:20], rtol=1e-2)


def test_a_gradient_has_faded_only_once_it_stays_low():
    assert memory.steps_to_fade(np.array([1, 0.001, 0.5, 0.001, 0.002])) == 3
    assert memory.steps_to_fade(np.array([1, 0.001, 0.5])) is None


@pytest.mark.parametrize("text", ["", "a", "ab", "aa", "abba"])
def test_the_lattice_sums_every_path_as_torch_does(text):
    log_probs = posteriors(6)
    paths = [(path, p) for path, spelled, p in every_path(log_probs) if spelled == text]
    assert all(ctc_paths.collapse("".join(path)) == text for path, _ in paths)
    assert ctc_paths.count_paths(text, 6) == pytest.approx(len(paths))
    total = sum(p for _, p in paths)
    summed = ctc_paths.forward_backward(log_probs, ENGLISH_LETTERS, text)
    assert summed.loss == pytest.approx(-math.log(total)) == summed.torch_loss
    assert summed.best_share == pytest.approx(max(p for _, p in paths) / total)
    on_blank = [sum(p for path, p in paths if path[t] == "_") / total for t in range(6)]
    np.testing.assert_allclose(summed.gamma[:, ::2].sum(axis=1), on_blank, atol=1e-6)


def test_the_best_path_is_not_always_the_best_text():
    piles = ctc_paths.toy_paths(0.4, 2)
    assert piles[""] == {"__": pytest.approx(0.36)}
    assert sum(piles["a"].values()) == pytest.approx(0.64)
    log_probs, totals = posteriors(6, seed=3), defaultdict(float)
    for _, text, p in every_path(log_probs):
        totals[text] += p
    for text, score in (found := ctc_paths.path_and_text(log_probs, ENGLISH_LETTERS)):
        assert score == pytest.approx(math.log(totals[text]))
    assert found[1][0] == max(totals, key=totals.get)


def test_each_prefix_in_the_beam_is_the_sum_of_the_parents_drawn():
    log_probs = posteriors(9)
    beams = ctc_paths.watch_beam(log_probs, ENGLISH_LETTERS, 8, width=5)
    assert list(beams) == [5, 6, 7, 8]
    for t in (6, 7, 8):
        sums = [
            sum(beams[t - 1][i].share for i in prefix.parents) * math.exp(log_probs[t, prefix.last])
            for prefix in beams[t]
        ]
        shares = [prefix.share for prefix in beams[t]]
        assert shares == pytest.approx(np.array(sums) / sum(sums), rel=1e-4)


@pytest.mark.parametrize(
    ("alphabet", "path"),
    [
        (Alphabet(("_", " ", "é", "д", "а"), language="ru"), [3, 3, 4, 1, 0, 2]),
        (Alphabet(("_", " да", " ", "é"), "subwords", "ru"), [1, 1, 0, 2, 3, 3]),
    ],
    ids=["letters", "subwords"],
)
def test_the_ctc_lesson_spells_in_the_models_own_alphabet(alphabet, path):
    log_probs = torch.from_numpy(8.0 * np.eye(len(alphabet))[path]).log_softmax(1).numpy()
    text = read_text("Да, É!", alphabet)
    summed = ctc_paths.forward_backward(log_probs, alphabet, text)
    assert text == "".join(summed.symbols).strip() == "да é" and summed.loss < 0.1
    assert ctc_paths.path_and_text(log_probs, alphabet)[1][0].strip() == text
    assert ctc_paths.watch_beam(log_probs, alphabet, 5, width=3)[5][0].text.strip() == text
    with pytest.raises(InputError, match="needs a network that writes English"):
        homophones.contests(log_probs, alphabet, text)


def test_the_talks_two_states():
    trellis = viterbi.two_states(viterbi.TALK_STAY, viterbi.TALK_STAY, viterbi.TALK_FRAMES)
    np.testing.assert_allclose(trellis.delta, [[1, 0], [0.08, 0.18], [0.0576, 0.0144]])
    scores = [score for _, score in trellis.every_path(2)]
    assert scores == pytest.approx([0.0576, 0.0324, 0.0144, 0.0016])
    assert (trellis.best(1), trellis.best(2)) == ([0, 1], [0, 0, 0])
    assert viterbi.two_states(0.7, 0.7, viterbi.TALK_FRAMES).best(2) == [0, 1, 0]


def test_viterbi_finds_the_best_of_all_paths():
    for numbers in np.random.default_rng(0).uniform(0.01, 0.99, (20, 7)):
        trellis = viterbi.two_states(numbers[0], numbers[1], numbers[2:])
        path, score = trellis.every_path(5)[0]
        assert trellis.best(5) == path and trellis.delta[5].max() == pytest.approx(score)


def test_the_error_falls_inside_words_but_not_at_their_starts():
    words = prediction.read_words(prediction.TALK_SENTENCE)
    networks = prediction.train(words, hidden=32)
    before, after = (prediction.try_on_fresh_stream(networks[s], words) for s in (0, max(networks)))
    assert before.error_by_place().min() > 0.9
    first, second, third, *_ = after.error_by_place()
    assert first > 0.8 and first > second > third
    assert sum(after.mistakes(0.65)) < 0.2 * prediction.TEST_WORDS < sum(before.mistakes(0.65))


sentences = some.lists(some.sampled_from(["a", "b", "c"]), min_size=1, max_size=6).map(" ".join)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(sentences, sentences)
def test_the_grid_ends_in_jiwers_rate_and_its_path_pays_for_each_edit(reference, hypothesis):
    grid = fill_grid(reference, hypothesis)
    assert grid.costs[-1, -1] / len(grid.reference) == pytest.approx(
        jiwer.wer(reference, hypothesis)
    )
    assert ErrorCounts.of(grid.edits).errors == grid.costs[-1, -1]
    paid = np.cumsum([edit.kind != "correct" for edit in grid.edits])
    assert grid.costs[tuple(grid.path.T)].tolist() == paid.tolist()


def test_the_language_weight_overrules_a_misspelling():
    logits = torch.zeros(30, len(ENGLISH_LETTERS))
    logits[range(30), units("_i_ _c_a_n_ _s_e_a_ _y_o_u____")] = 8
    found = homophones.contests(logits.log_softmax(1).numpy(), ENGLISH_LETTERS, "i can see you")
    contest = next(contest for contest in found if contest.place == 2)
    assert (contest.winner(0), contest.winner(3)) == ("sea", "see")
    assert [contest.winner(contest.first_crossing + by) for by in (-1e-3, 1e-3)] == ["sea", "see"]


@pytest.mark.parametrize("clip", example_clips(), ids=lambda clip: clip.audio.stem)
def test_on_the_examples_the_simple_rnns_gradient_fades_first(clip):
    left = {}
    for name in ("srnn", "lstm", "gru"):
        model = load_recogniser(name, "cpu")
        heard = model.emit(clip.read())
        features, step = heard.features.values, 4 * len(heard.log_probs) // 5
        left[name] = memory.gradient_reach(model.network, features, step)[-10:].mean()
        if name == "srnn":  # the unit that is drawn first is alive
            assert memory.look_inside(model.network, features, 0).values["h"][:, 0].std() > 0.01
    assert 10 * left["srnn"] < min(left["lstm"], left["gru"])


@pytest.mark.parametrize(("number", "mended"), [(0, "will"), (2, "two")])
def test_the_contest_shown_first_is_one_that_the_language_mends(number, mended):
    clip = example_clips()[number]
    log_probs = load_recogniser("bigru", "cpu").emit(clip.read()).log_probs
    shown = max(
        homophones.contests(log_probs, ENGLISH_LETTERS, normalise(clip.text)),
        key=lambda c: c.interest,
    )
    assert shown.winner(0) != shown.winner(3) == shown.words[0] == mended


@pytest.mark.parametrize(
    ("refused", "cause"),
    [
        (lambda: read_text("a" * 501), "limit"),
        (lambda: read_text("777777 " * 40), "limit"),
        (lambda: read_text("привет"), "no output"),
        (lambda: ctc_paths.read_path(""), "from 1"),
        (lambda: ctc_paths.read_path("a<b"), "no symbol"),
        (lambda: ctc_paths.forward_backward(posteriors(2), ENGLISH_LETTERS, "aa"), "fit"),
        (lambda: prediction.read_words("the the"), "different words"),
        (lambda: prediction.read_words("a " + "b" * 15), "letters"),
        (lambda: fill_grid("a " * 25, "a"), "holds"),
        (lambda: fill_grid("?", "a"), "type what was said"),
    ],
)
def test_typed_text_is_bounded(refused, cause):
    with pytest.raises(InputError, match=cause):
        refused()
