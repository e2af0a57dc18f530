"""What the lessons compute, against torch, jiwer, the talk's figures and exhaustive search."""

import math
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise, product

import jiwer
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some

from asrcore.corpora.examples import example_clips
from asrcore.decoding.forward_backward import forward_backward
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.language.error_rates import ErrorCounts
from asrcore.lessons import ctc_paths, directions, homophones, memory, mfcc, prediction, viterbi
from asrcore.lessons.edit_grid import fill_grid
from asrcore.lessons.excerpt import Excerpt
from asrcore.lessons.landmarks import SOUNDS, Landmarks
from asrcore.lessons.typed import read_text
from asrcore.networks.layers import CELLS
from asrcore.networks.rnn import CtcRnn
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.delft.recnet import load_recnet
from asrcore.recognition.models import load_recogniser
from asrcore.recognition.results import Emissions, Word
from asrcore.recognition.word_search.search import decode_words
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio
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


def emitted(log_probs, alphabet=ENGLISH_LETTERS, hop=0.03):
    return Emissions(None, log_probs, alphabet, hop, len(log_probs) * hop, "cpu", 0.0)


def spelling(path, sureness=8.0):
    """Emissions that favour one path."""
    logits = sureness * torch.eye(len(ENGLISH_LETTERS))[units(path)]
    return emitted(logits.log_softmax(1).numpy())


@pytest.mark.parametrize("window_ms", mfcc.WINDOWS_MS)
def test_each_stage_follows_from_the_last_and_ends_in_what_a_network_reads(speech, window_ms):
    stages = mfcc.stages(speech, window_ms)
    assert stages.seconds == window_ms / 1000 and stages.filters.any(axis=0).all()
    power = np.abs(np.fft.rfft(stages.frames * stages.window)) ** 2
    np.testing.assert_allclose(stages.power, power, atol=1e-5 * power.max())
    np.testing.assert_allclose(stages.mel, power @ stages.filters, atol=1e-5 * power.max())
    features = read_recipe("bigru")["features"]
    if window_ms != mfcc.USUAL_WINDOW_MS:
        features = features | {"window_ms": window_ms}
    theirs = FrontEnd(**features)(torch.from_numpy(speech)[None])[0]
    np.testing.assert_allclose(stages.mfccs[:, : mfcc.FRONT_END.width], theirs, atol=1e-3)


@pytest.mark.parametrize("window_ms", mfcc.WINDOWS_MS)
def test_a_click_keeps_its_time_whatever_the_window(window_ms):
    click = np.zeros(SAMPLE_RATE, np.float32)
    click[round(0.403 * SAMPLE_RATE)] = 1
    stages = mfcc.stages(click, window_ms)
    assert stages.frame_at(0.403) == stages.power.sum(axis=1).argmax()
    assert stages.loudest == pytest.approx(0.403, abs=0.005)


def test_the_next_s_is_a_hiss_near_its_letter_and_the_next_vowel_is_not(speech):
    clip, recnet = Recording(speech), load_recnet(device="cpu")
    spelled = load_recogniser("conv-rnn", "cpu").emit(clip)
    marks = Landmarks.of(spelled, recnet.smooth(recnet.emit(clip)), recnet.hop)
    stages = mfcc.stages(speech)
    vowel, hiss = (marks.next_of(phones, after=0) for phones in SOUNDS.values())
    tilts = [stages.mfccs[stages.frame_at(time), 1] for time in (hiss, vowel)]
    assert tilts[0] < min(0, tilts[1]) and marks.phoneme_at(hiss) == "S"
    assert min(abs(start - hiss) for start, _, letter in marks.letters if letter == "s") < 0.15
    assert marks.next_of({"S"}, after=clip.duration) == hiss


@pytest.mark.parametrize("duration", [0.006, 0.7, 2.0, 11.37])
def test_an_excerpt_holds_its_moment_and_starts_on_a_step(duration):
    for now in np.linspace(0, duration, 50):
        excerpt = Excerpt.around(now, duration, before=0.5, after=0.25)
        assert 0 <= excerpt.start <= max(now - 0.5, 0) + 1e-9
        assert min(now + 0.25, duration) - 1e-9 <= excerpt.end <= duration and excerpt.duration < 1
        for hop in (0.01, 0.016, 0.02, 0.03, 0.04):
            assert excerpt.steps(hop).start * hop == pytest.approx(excerpt.start)


@pytest.mark.parametrize(
    ("whole", "cut", "errors"),
    [
        ("the_ cat_ si", "the_ kat_ si", (0, 1)),
        ("the_ kat_ si", "the_ cat_ si", (1, 0)),
        ("the_ cat_ s_", "the_ cat sit", (0, 0)),  # the cut word may be spelled further
        ("the_ cat_ si", "the_________", (0, 4)),  # but a finished one may not be left out
    ],
)
def test_the_reference_says_whether_the_future_or_the_cut_is_right(whole, cut, errors):
    reference = [Word("the", 0, 0.09, 1), Word("cat", 0.15, 0.24, 1), Word("sits", 0.3, 0.5, 1)]
    passes = directions.Cut(spelling(whole + "ts_ down"), spelling(cut))
    verdict = directions.judge(passes, [*reference, Word("down", 0.6, 0.8, 1)])
    assert verdict.reference == "the cat sits"
    assert (verdict.whole.errors, verdict.cut.errors) == errors


def test_only_the_words_just_before_the_cut_are_judged():
    passes = spelling("xx " + "_" * 60 + "cat__")
    reference = [Word("the", 0, 0.09, 1), Word("cat", 1.89, 1.98, 1)]
    assert directions.judge(directions.Cut(passes, passes), reference) == (
        "cat",
        ("cat", 0),
        ("cat", 0),
    )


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
        homophones.decoders_scorer(emitted(log_probs, alphabet), BeamSettings())


def test_the_talks_two_states():
    trellis = viterbi.two_states(viterbi.TALK_STAY, viterbi.TALK_STAY, viterbi.TALK_FRAMES)
    np.testing.assert_allclose(trellis.delta, [[1, 0], [0.08, 0.18], [0.0576, 0.0144]])
    scores = [score for _, score in trellis.every_path(2)]
    assert scores == pytest.approx([0.0576, 0.0324, 0.0144, 0.0016])
    assert (trellis.best_paths(1), trellis.best_paths(2)) == ([[0, 1]], [[0, 0, 0]])
    assert viterbi.two_states(0.7, 0.7, viterbi.TALK_FRAMES).best_paths(2) == [[0, 1, 0]]
    assert trellis.sums.gamma[1, 0] == pytest.approx((0.0576 + 0.0016) / 0.106)


def test_a_third_frame_of_the_talks_example_is_a_tie_and_gamma_takes_neither_path():
    trellis = viterbi.two_states(0.8, 0.8, [0.1, 0.9, 0.1])
    assert trellis.best_paths(3) == [[0, 0, 0, 1], [0, 1, 1, 1]]
    assert trellis.likeliest_states() == [[0], [1], [0], [1]]


def test_viterbi_finds_every_best_path_as_exact_fractions_do():
    ties = 0
    for tenths in np.random.default_rng(0).choice([1, 2, 5, 8, 9], (60, 6)).tolist():
        stay_a, stay_b, *seen = (Fraction(n, 10) for n in tenths)
        moves = [[stay_a, 1 - stay_a], [1 - stay_b, stay_b]]
        exact = {}
        for path in product([0], *[(0, 1)] * 4):
            steps = zip(pairwise(path), seen, strict=True)
            exact[path] = math.prod(moves[i][j] * (1 - b if j else b) for (i, j), b in steps)
        best = [list(path) for path in exact if exact[path] == max(exact.values())]
        trellis = viterbi.two_states(float(stay_a), float(stay_b), list(map(float, seen)))
        assert sorted(trellis.best_paths(4)) == best
        assert trellis.delta[4].max() == pytest.approx(max(exact.values()))
        ties += len(best) > 1
    assert ties > 10


def test_forward_backward_equals_the_sums_over_every_path():
    rng = np.random.default_rng(0)
    moves, emissions = rng.dirichlet(np.ones(3), 3), rng.uniform(size=(5, 3))
    moves[0] = [0.6, 0.4, 0]  # a move that is forbidden
    start = np.array([1.0, 0, 0])

    def chance(path, first=0):
        steps = enumerate(pairwise(path), first)
        return math.prod(moves[i, j] * emissions[t, j] for t, (i, j) in steps)

    alpha, beta, through = np.zeros((3, 6, 3))
    for t in range(6):
        for path in product(range(3), repeat=t + 1):
            alpha[t, path[-1]] += start[path[0]] * chance(path)
        for path in product(range(3), repeat=6 - t):
            beta[t, path[0]] += chance(path, first=t)
    for path in product(range(3), repeat=6):
        through[range(6), path] += start[path[0]] * chance(path)
    with np.errstate(divide="ignore"):
        sums = forward_backward(np.log(emissions), np.log(moves), np.log(start))
    np.testing.assert_allclose(np.exp(sums.log_alpha), alpha)
    np.testing.assert_allclose(np.exp(sums.log_beta), beta)
    np.testing.assert_allclose(sums.gamma, through / through[0].sum())
    assert math.exp(sums.log_total) == pytest.approx(through[0].sum())


@pytest.mark.parametrize("states", [1, 2, 3])
def test_real_frames_are_summed_over_the_hmm_that_viterbi_searches(speech, states):
    model = load_recnet("recnet", "cpu")
    emissions, hmm = model.emit(Recording(speech)), replace(model.hmm, states=states)
    sums = viterbi.sum_real_paths(model, emissions, hmm)
    assert sums.best_path.tolist() == model.smooth(emissions, hmm).tolist()
    np.testing.assert_allclose(sums.gamma.sum(axis=1), 1, atol=1e-4)
    assert sums.log_best_share < 0 and (sums.gamma.argmax(axis=1) == sums.best_path).mean() > 0.8
    # α has not heard the future, so it is the γ of a recording that ends there.
    short = viterbi.sum_real_paths(
        model, replace(emissions, log_probs=emissions.log_probs[:60]), hmm
    )
    np.testing.assert_allclose(short.gamma[-1], sums.alpha[59], atol=1e-4)


def test_the_error_falls_inside_words_but_not_at_their_starts():
    words = prediction.read_words(prediction.TALK_SENTENCE)
    networks = prediction.train(words, hidden=32)
    before, after = (prediction.try_on_fresh_stream(networks[s], words) for s in (0, max(networks)))
    assert before.error_by_place().min() > 0.9
    first, second, third, *_ = after.error_by_place()
    assert first > 0.8 and first > second > third
    threshold = after.natural_threshold()
    assert sum(after.mistakes(threshold)) < 10 and sum(before.mistakes(threshold)) > 100


@pytest.mark.parametrize(
    ("words", "found"), [("cat dog", True), ("cat dog bird", True), ("cat cow", False)]
)
def test_the_threshold_suits_a_small_vocabulary(words, found):
    trial = prediction.experiment(prediction.read_words(words), prediction.USUAL_HIDDEN)[300]
    missed, false = trial.mistakes(trial.natural_threshold())
    assert (missed, false) == (0, 0) if found else min(missed, false) > 290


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


def decoded(emissions, weight):
    settings = BeamSettings(language_weight=weight)
    words, _ = decode_words(emissions.log_probs, ENGLISH_LETTERS, emissions.hop, settings)
    return [word.word for word in words]


def test_the_contest_changes_hands_where_the_whole_decoder_does():
    emissions, reference = spelling("_i_ _c_a_n_ _s_e_a_ _y_o_u____"), ["i", "can", "see", "you"]
    scorer = homophones.decoders_scorer(emissions, BeamSettings())
    contest = max(homophones.contests(scorer, reference), key=lambda contest: contest.interest)
    for by, word in ((-0.05, "sea"), (0.05, "see")):
        weight = contest.first_crossing + by
        hypothesis = decoded(emissions, weight)
        assert contest.winner(weight) == hypothesis[contest.place] == word
        assert homophones.outcome(scorer, reference, contest, weight, hypothesis) == (word, 0)


def test_a_decoder_that_writes_another_word_is_shown_to_have_a_better_sentence():
    emissions, reference = spelling("_i_ _c_a_n_ _p_a_y_ _y_o_u____"), ["i", "can", "see", "you"]
    scorer = homophones.decoders_scorer(emissions, BeamSettings())
    (contest,) = (c for c in homophones.contests(scorer, reference) if c.place == 2)
    word, lead = homophones.outcome(scorer, reference, contest, 0.7, decoded(emissions, 0.7))
    assert word == "pay" and lead > 5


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


@pytest.mark.parametrize(
    ("refused", "cause"),
    [
        (lambda: read_text("a" * 501), "limit"),
        (lambda: read_text("777777 " * 40), "limit"),
        (lambda: read_text("привет"), "no letter"),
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
