"""The beam search's scorer for words: a tree of spellings, and an n-gram over their words."""

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import NONE, Arcs, Floats, Ints
from asrcore.decoding.ngram.model import BOUNDARY, UNKNOWN, NGram

ROOT = 0
LONGEST_WORD = 40  # symbols
SPELLING_COST = 2.3  # nats per symbol of an unknown word: one choice in ten
_BROKEN_OFF = -30.0  # the score of stopping inside a word, where no word can be unknown
_NODE_BITS = 26  # a state holds a node in its low bits, and the n-gram's history above them
_NODE_MASK = (1 << _NODE_BITS) - 1


class SpellingTree:
    """A prefix tree of the words, spelled in letters or in phonemes.

    Node 0 is the root. A symbol that leaves the tree at depth d leads to node d, so nodes 1 to
    LONGEST_WORD spell the unknown words. The node after them is a dead end.
    """

    def __init__(self, spellings: NDArray, words: Ints, log_probs: Floats, labels: int, gap: int):
        """`spellings` has the symbols of each of `words` in turn, each followed by a 0."""
        ends = (spellings == 0).nonzero()[0]
        position = np.append(0, ends[:-1] + 1)
        dead_end = LONGEST_WORD + 1
        probs = np.exp(log_probs)
        node = np.full(len(words), ROOT)  # how far down each word has come
        branches, depth = [], [np.arange(dead_end + 1)]
        mass: list[NDArray] = [np.zeros(dead_end + 1)]
        size, growing = dead_end + 1, (position < ends).nonzero()[0]
        while len(growing):  # one level of the tree at a time
            steps = node[growing] * labels + spellings[position[growing]]
            new, child = np.unique(steps, return_inverse=True)
            node[growing] = size + child
            size += len(new)
            branches.append(new)
            depth.append(np.full(len(new), len(branches)))
            mass.append(np.bincount(child, probs[growing]))
            position += 1
            growing = growing[position[growing] < ends[growing]]

        self.gap, self.depth = gap, np.concatenate(depth)
        self.mass = np.concatenate(mass)  # the unigram probability of all words below a node
        outside = np.minimum(self.depth + 1, dead_end).astype(np.int32)
        self.children = outside.repeat(labels).reshape(size, labels)
        self.children.flat[np.concatenate(branches)] = np.arange(dead_end + 1, size)
        self.children[:, gap] = dead_end  # only the end of a word leads back to the root
        self.children[ROOT, gap] = ROOT

        # The words that end at node n are words[first[n] : first[n + 1]]; UNKNOWN if none does.
        self.is_word = np.bincount(node, minlength=size) > 0
        node = np.concatenate([node, (~self.is_word).nonzero()[0]])
        words = np.concatenate([words, np.full(len(node) - len(words), UNKNOWN)])
        self.words = words[np.argsort(node, kind="stable")]
        self.first = np.append(0, np.bincount(node).cumsum())


class WordScorer:
    """Scores each word `weight * log P(word | history) + bonus`. A state is (history, node).

    Scoring a word only at its end would favour unfinished words. So a token is scored at each node
    by the unigram probability of the words below it, and the word's end corrects that estimate.
    This is language-model look-ahead (Ortmanns, Ney and Eiden, 1996).

    `floors` is the least log probability of each word; words past the n-gram's vocabulary have
    no other. With `marks_gaps` false, as in frame labels, a word may follow without a gap.
    """

    def __init__(
        self,
        tree: SpellingTree,
        ngram: NGram,
        floors: Floats,
        weight: float,
        bonus: float,
        unknown_penalty: float,
        marks_gaps: bool = True,
    ) -> None:
        self.tree, self.ngram, self.floors = tree, ngram, floors
        self.weight, self.bonus, self.marks_gaps = weight, bonus, marks_gaps
        self.start = ngram.start << _NODE_BITS
        lengths = np.arange(LONGEST_WORD + 2)  # of an unknown word; the last is the dead end
        self._spelling = -weight * SPELLING_COST * lengths - unknown_penalty
        self._spelling[-1] = -np.inf
        ahead = (self._spelling + weight * ngram.unigrams[UNKNOWN])[tree.depth]
        known = slice(len(lengths), None)  # the nodes with words below them
        ahead[known] = np.maximum(ahead[known], weight * np.log(tree.mass[known]))
        self._look_ahead = ahead + bonus
        self._look_ahead[ROOT] = 0

    def extend(self, states: Ints, symbols: Ints) -> Arcs:
        tree = self.tree
        nodes = states & _NODE_MASK
        children = tree.children[nodes, symbols]
        within = Arcs(
            np.arange(len(states)),
            states - nodes + children,
            self._look_ahead[children] - self._look_ahead[nodes],
            np.full(len(states), NONE),
        )
        ending = (symbols == tree.gap) & (nodes != ROOT) if self.marks_gaps else tree.is_word[nodes]
        if not ending.any():
            return within
        source, states, scores, words = self._end_words(states, ending.nonzero()[0])
        children = tree.children[ROOT, symbols[source]]
        across = Arcs(source, states + children, scores + self._look_ahead[children], words)
        return within.join(across)

    def finish(self, states: Ints) -> Arcs:
        at_root = (states & _NODE_MASK) == ROOT
        rows = at_root.nonzero()[0]
        between_words = Arcs(rows, states[rows], np.zeros(len(rows)), np.full(len(rows), NONE))
        ended = self._end_words(states, (~at_root).nonzero()[0])
        source, states, scores, words = between_words.join(ended)
        end, _ = self.ngram.step(states >> _NODE_BITS, np.full(len(states), BOUNDARY))
        scores = np.nan_to_num(scores, neginf=_BROKEN_OFF) + self.weight * end
        return Arcs(source, states, scores, words)

    def guess_word(self, state: int) -> int:
        """Return the likeliest word that ends in this state, or else a likely one that begins so.

        Between words, and outside the vocabulary, that is UNKNOWN.
        """
        tree, node = self.tree, state & _NODE_MASK
        if not tree.mass[node]:
            return UNKNOWN
        while not tree.is_word[node]:
            children = tree.children[node]
            node = children[tree.mass[children].argmax()]
        homophones = tree.words[tree.first[node] : tree.first[node + 1]]
        known = np.where(homophones < self.ngram.vocabulary, homophones, UNKNOWN)
        log_probs, _ = self.ngram.step(np.full(len(known), state >> _NODE_BITS), known)
        return int(homophones[log_probs.argmax()])

    def _end_words(self, states: Ints, source: Ints) -> Arcs:
        """Return an arc to the root for each word that ends at the node of `states[source]`."""
        tree = self.tree
        nodes = states[source] & _NODE_MASK
        counts = tree.first[nodes + 1] - tree.first[nodes]
        source, nodes = source.repeat(counts), nodes.repeat(counts)  # a row for each homophone
        homophone = np.arange(len(source)) - (counts.cumsum() - counts).repeat(counts)
        words = tree.words[tree.first[nodes] + homophone]

        known = np.where(words < self.ngram.vocabulary, words, UNKNOWN)
        log_probs, histories = self._look_up(states[source] >> _NODE_BITS, known)
        scores = self.weight * np.maximum(log_probs, self.floors[words]) + self.bonus
        scores = scores + np.where(words == UNKNOWN, self._spelling[tree.depth[nodes]], 0)
        return Arcs(source, histories << _NODE_BITS, scores - self._look_ahead[nodes], words)

    def _look_up(self, histories: Ints, words: Ints) -> tuple[Floats, Ints]:
        if self.marks_gaps:
            return self.ngram.step(histories, words)
        # Without gaps, a word ends once for each symbol that may follow it: ask about it once.
        pairs, which = np.unique(histories * self.ngram.vocabulary + words, return_inverse=True)
        log_probs, after = self.ngram.step(*np.divmod(pairs, self.ngram.vocabulary))
        return log_probs[which], after[which]
