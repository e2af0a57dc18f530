"""The beam search against exhaustive search, the prefix search, torch's CTC loss and flashlight."""

from itertools import groupby, product

import numpy as np
import pytest
import torch

from asrcore.decoding.beam import NONE, Arcs, BeamSearch, beam_search, ctc, self_loops
from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.decoding.lattice import LatticeArc, TimedWord, WordLattice
from asrcore.decoding.ngram.kneser_ney import estimate
from asrcore.decoding.ngram.model import UNKNOWN
from asrcore.decoding.ngram.scorer import SPELLING_COST, SpellingTree, WordScorer
from asrcore.decoding.prefix_search import prefix_search

# Labels: 0 blank, 1 gap, 2 a, 3 b. Words 4 and 5 sound alike.
SPELLINGS = {2: (2,), 3: (3, 2), 4: (2, 3), 5: (2, 3), 6: (3, 3)}
TEXT = np.array([0, 2, 4, 0, 3, 5, 0, 2, 4, 6, 0, 3, 5, 2, 0, 6, 1, 0], np.int32)
NGRAM = estimate(TEXT, np.full(7, 1 / 7))
WEIGHT, BONUS = 0.8, 0.5


def posteriors(seed, frames, labels, sharpness=1.0):
    logits = sharpness * np.random.default_rng(seed).normal(size=(frames, labels))
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def every_path(log_probs):
    for path in product(range(log_probs.shape[1]), repeat=len(log_probs)):
        symbols = tuple(label for label, _ in groupby(path) if label)
        yield path, symbols, log_probs[range(len(path)), path].sum()


def word_scorer(unknown_penalty, marks_gaps=True):
    symbols = np.array([s for spelling in SPELLINGS.values() for s in (*spelling, 0)])
    words = np.array(list(SPELLINGS))
    tree = SpellingTree(symbols, words, NGRAM.unigrams[words], 4, gap=1 if marks_gaps else 0)
    return WordScorer(tree, NGRAM, np.full(7, -np.inf), WEIGHT, BONUS, unknown_penalty, marks_gaps)


def language_score(words):
    return WEIGHT * NGRAM.sentence(np.array(words, int)).sum() + BONUS * len(words)


@pytest.mark.parametrize("seed", range(8))
def test_unpruned_search_ranks_texts_as_exhaustive_search_does(seed):
    log_probs = posteriors(seed, 6, 3)
    totals = {}
    for _, symbols, score in every_path(log_probs):
        totals[symbols] = np.logaddexp(totals.get(symbols, -np.inf), score)
    found = beam_search(log_probs, ctc(3), width=500, n_best=10)
    ranked = sorted(totals, key=totals.get, reverse=True)[:10]
    assert [tuple(h.symbols) for h in found] == ranked
    assert [h.score for h in found] == pytest.approx([totals[symbols] for symbols in ranked])
    texts, probs = zip(*prefix_search(np.exp(log_probs), width=500)[:10], strict=True)
    assert list(texts) == ranked
    assert np.log(probs) == pytest.approx([totals[symbols] for symbols in ranked])


class Bigram:
    """A scorer whose state is the whole text, written in base 4, so that no two texts merge."""

    start, table = 0, posteriors(99, 4, 4)

    def extend(self, states, symbols):
        return self.finish(4 * states + symbols)._replace(score=self.table[states % 4, symbols])

    def finish(self, states):
        return Arcs(np.arange(len(states)), states, 0.0 * states, np.full(len(states), NONE))


@pytest.mark.parametrize("seed", range(4))
def test_the_fast_search_scores_texts_as_the_prefix_search_does_with_a_language_model(seed):
    def language(prefix):
        return np.exp(Bigram.table[(0, *prefix)[-2:]])

    log_probs = posteriors(seed, 8, 4)
    texts, probs = zip(*prefix_search(np.exp(log_probs), 10_000, language)[:20], strict=True)
    found = beam_search(log_probs, ctc(4), Bigram(), width=10_000, n_best=20)
    assert [tuple(h.symbols) for h in found] == list(texts)
    assert [h.score for h in found] == pytest.approx(np.log(probs))


@pytest.mark.parametrize("seed", range(4))
def test_both_searches_find_as_likely_a_text_in_a_long_input_that_they_must_prune(seed):
    log_probs = posteriors(seed, 60, 6, sharpness=5)
    text, _ = prefix_search(np.exp(log_probs), width=50)[0]
    fast = beam_search(log_probs, ctc(6), width=100)[0].symbols.tolist()
    losses = ctc_losses(torch.from_numpy(log_probs)[None], [text, fast]).tolist()
    assert losses[0] == pytest.approx(losses[1], abs=0.1)  # pruning may settle a near tie


def test_a_texts_score_is_torchs_ctc_loss():
    log_probs = posteriors(0, 8, 3)
    for found in beam_search(log_probs, ctc(3), width=1000, n_best=5):
        text = torch.tensor(found.symbols)[None]
        frames = torch.tensor(log_probs)[:, None]
        loss = torch.nn.functional.ctc_loss(frames, text, (8,), (text.shape[1],), reduction="sum")
        assert found.score == pytest.approx(-loss.item())


def test_the_best_text_is_not_always_the_best_path():
    log_probs = np.log([[0.6, 0.4], [0.6, 0.4]])
    assert beam_search(log_probs, ctc(2))[0].symbols.tolist() == [1]
    assert beam_search(log_probs, ctc(2), add_paths=False)[0].symbols.tolist() == []


def test_the_beam_can_be_watched_and_keeps_to_its_width():
    search = BeamSearch(ctc(4), width=3)
    for t, frame in enumerate(posteriors(1, 5, 4), 1):
        search.step(frame)
        scores = [prefix.score for prefix in search.prefixes()]
        assert len(scores) == 3 and scores == sorted(scores, reverse=True)
        assert len(search.prefixes()[0].path) == t


@pytest.mark.parametrize("unknown_penalty", [-3, np.inf])
@pytest.mark.parametrize("seed", range(6))
def test_words_match_exhaustive_search(seed, unknown_penalty):
    log_probs = posteriors(seed, 6, 4, sharpness=3)
    best_paths = {}
    for _, symbols, score in every_path(log_probs):
        spelled = tuple(tuple(g) for gap, g in groupby(symbols, lambda s: s == 1) if not gap)
        best_paths[spelled] = max(best_paths.get(spelled, -np.inf), score)
    scores = {}
    for spelled, score in best_paths.items():
        readings = [[w for w in SPELLINGS if SPELLINGS[w] == s] or [UNKNOWN] for s in spelled]
        for s, reading in zip(spelled, readings, strict=True):
            score -= unknown_penalty + WEIGHT * SPELLING_COST * len(s) if UNKNOWN in reading else 0
        for words in product(*readings):
            scores[words] = max(scores.get(words, -np.inf), score + language_score(words))

    scorer = word_scorer(unknown_penalty)
    best, *rivals = beam_search(log_probs, ctc(4), scorer, 1000, add_paths=False, n_best=8)
    assert tuple(best.words) == max(scores, key=scores.get)
    assert best.score == pytest.approx(max(scores.values()), abs=1e-4)
    for found in (best, *rivals):
        if UNKNOWN not in found.words:
            acoustic = log_probs[range(6), found.path].sum()
            assert found.score == pytest.approx(acoustic + language_score(found.words), abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_self_loops_find_words_without_gaps_as_exhaustive_search_does(seed):
    log_probs, transitions = posteriors(seed, 5, 4, 3), posteriors(seed + 100, 4, 4)
    log_probs[:, 1] = -50  # frame labels have silence, at 0, and no gap

    def readings(symbols):
        if not symbols:
            yield ()
        elif symbols[0] == 0:
            yield from readings(symbols[1:])
        for word, spelling in SPELLINGS.items():
            if symbols[: len(spelling)] == spelling:
                yield from ((word, *rest) for rest in readings(symbols[len(spelling) :]))

    score, words = max(
        (score + transitions[(0, *path[:-1]), path].sum() + language_score(words), words)
        for path, _, score in every_path(log_probs)
        for words in readings(tuple(label for label, _ in groupby(path)))
    )
    scorer = word_scorer(np.inf, marks_gaps=False)
    best = beam_search(log_probs, self_loops(transitions), scorer, 1000, add_paths=False)[0]
    assert (tuple(best.words), best.score) == (words, pytest.approx(score, abs=1e-4))


@pytest.mark.parametrize("seed", range(6))
def test_words_match_flashlight(seed):
    fl = pytest.importorskip("flashlight.lib.text.decoder")

    class Theirs(fl.LM):
        def start(self, _):
            state = fl.LMState()
            texts[state] = ()
            return state

        def score(self, state, word):
            texts[state.child(word)] = words = (*texts[state], word)
            return state.child(word), float(NGRAM.sentence(np.array(words))[-2])

        def finish(self, state):
            return state.child(-1), float(NGRAM.sentence(np.array(texts[state], int))[-1])

    texts, model, trie = {}, Theirs(), fl.Trie(4, 1)
    for word, spelling in SPELLINGS.items():
        trie.insert([*spelling, 1], word, float(NGRAM.unigrams[word]))
    trie.smear(fl.SmearingMode.MAX)
    options = fl.LexiconDecoderOptions(
        200, 4, 30, WEIGHT, BONUS, -np.inf, 0, False, fl.CriterionType.CTC
    )
    decoder = fl.LexiconDecoder(options, trie, model, 1, 0, UNKNOWN, [], False)
    log_probs = posteriors(seed, 20, 4, sharpness=3).astype(np.float32)
    log_probs[-1] = [-99, 0, -99, -99]  # flashlight ends every word with a gap
    theirs = max(decoder.decode(log_probs.ctypes.data, 20, 4), key=lambda result: result.score)

    ours = beam_search(log_probs, ctc(4), word_scorer(np.inf), 200, add_paths=False)[0]
    # Words that sound alike can tie, and flashlight then picks one by chance.
    assert [SPELLINGS[w] for w in ours.words] == [SPELLINGS[w] for w in theirs.words if w >= 0]
    assert ours.score == pytest.approx(theirs.score, abs=1e-3)


def test_a_lattice_takes_arcs_together_and_shares_out_the_probability():
    sentence = [TimedWord(word, i, i + 1) for i, word in enumerate("abc")]
    arcs = [
        LatticeArc(0, 1, (TimedWord("x", 0, 1),), np.log(3)),
        LatticeArc(2, 3, (), np.log(0.25)),
        LatticeArc(1, 2, (TimedWord("y", 1, 2),), -np.inf),
    ]
    lattice = WordLattice(sentence, arcs)
    ranked = lattice.best(4)
    assert ["".join(t.word for t in words) for _, words in ranked] == ["xbc", "abc", "xb", "ab"]
    assert np.exp([gain for gain, _ in ranked]) == pytest.approx([3, 1, 0.75, 0.25])
    assert lattice.posteriors(ranked[0][1], 1) == pytest.approx([0.75, 1, 0.8])
