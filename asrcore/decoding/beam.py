"""Beam search by token passing (Young, Russell and Thornton, 1989), over any labels and language.

A *topology* says which moves from one frame's label to the next begin a new symbol, and a
*scorer* says how likely that symbol is after the ones before it. A *token* is a path through
the frames so far. At each frame every token tries every move, tokens with the same future are
merged, and only the best few go on. Each step works on all tokens at once, as arrays.
`prefix_search.py` has the same search for CTC in plain loops, and is the place to start reading.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]

NONE = -1  # no symbol began, or no word ended
_MOVES_PER_TOKEN = 8  # on average; it bounds the work in frames where every label is plausible
_HASH = 0x2545F4914F6CDD1D  # odd, so multiplying by it loses nothing when it wraps around


@dataclass(frozen=True, eq=False)
class Topology:
    """Log scores of going from label i to label j; -inf forbids it. Paths set out from label 0."""

    stay: Floats  # (labels, labels): moves that add nothing to the text
    begin: Floats  # (labels, labels): moves that add symbol j


def ctc(labels: int) -> Topology:
    """Return CTC's topology: the blank (label 0) and repeats add nothing, and the rest a symbol."""
    silent = np.eye(labels, dtype=bool)
    silent[:, 0] = True
    return Topology(np.where(silent, 0.0, -np.inf), np.where(silent, -np.inf, 0.0))


def self_loops(log_transitions: Floats, repeat: float = -np.inf) -> Topology:
    """Return an HMM with a state per label. `repeat` scores a symbol said twice, as "this sea"."""
    loop = np.eye(len(log_transitions), dtype=bool)
    return Topology(
        np.where(loop, log_transitions, -np.inf), np.where(loop, repeat, log_transitions)
    )


class Arcs(NamedTuple):
    """The ways on from some scorer states. A state may have none, or several (two, too, to)."""

    source: Ints  # the position of that state in the scorer's input
    state: Ints  # the state that the arc leads to
    score: Floats  # already weighted
    word: Ints  # the word that this arc ends, or NONE

    def join(self, more: "Arcs") -> "Arcs":
        return Arcs._make(map(np.concatenate, zip(self, more, strict=True)))


class Scorer(Protocol):
    """Scores symbol sequences. A state is one integer, and equal states have equal futures."""

    start: int

    def extend(self, states: Ints, symbols: Ints) -> Arcs:
        """Return the arcs that add `symbols[i]` in `states[i]`."""

    def finish(self, states: Ints) -> Arcs:
        """Return the arcs that end the text in `states[i]`."""


class NoLanguage:
    """Scores every text 0. The state is a hash of the text, so no two texts merge."""

    start = 0

    def extend(self, states: Ints, symbols: Ints) -> Arcs:
        return self.finish((states + symbols + 1) * _HASH)

    def finish(self, states: Ints) -> Arcs:
        n = len(states)
        return Arcs(np.arange(n), states, np.zeros(n), np.full(n, NONE))


class Tokens(NamedTuple):
    """Paths through the frames so far, one per row."""

    score: Floats
    state: Ints  # the scorer's
    text: Ints  # a hash of the symbols and words so far
    parent: Ints  # where the path was a frame ago, as a row of the search's history
    label: Ints
    symbol: Ints  # what began in this frame, or NONE
    word: Ints  # what ended in this frame, or NONE

    def take(self, rows: Ints) -> "Tokens":
        return Tokens._make([column[rows] for column in self])

    @staticmethod
    def join(*parts: "Tokens") -> "Tokens":
        return Tokens(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Hypothesis:
    path: Ints  # the label of each frame
    symbols: Ints
    starts: Ints  # the frame in which each symbol begins
    words: Ints
    word_ends: Ints  # the first frame after each word: that of the symbol which closed it
    score: float


class BeamSearch:
    """A search in progress. Call `step` for each frame, then `finish`.

    At most `width` tokens survive a frame, none more than `margin` nats behind the best. With
    `add_paths` a text scores the sum of its paths, as CTC defines it; without, its best path.
    """

    def __init__(
        self,
        topology: Topology,
        scorer: Scorer | None = None,
        width: int = 64,
        margin: float = np.inf,
        add_paths: bool = True,
    ) -> None:
        self.topology, self.scorer = topology, scorer or NoLanguage()
        self.width, self.margin, self.add_paths = width, margin, add_paths
        zero, none = np.array([0]), np.array([NONE])
        self.beam = Tokens(np.zeros(1), zero + self.scorer.start, zero, zero, zero, none, none)
        self._history = [self.beam]  # every frame's tokens, merged away or not
        self._winners = [zero]  # for each of those, the row it was merged into
        self._rows = 1  # of the history
        self._earlier_beams: list[Tokens] = []  # as they stood before each frame

    def step(self, log_probs: Floats) -> None:
        """Take in one frame's (labels,) scores."""
        beam = self.beam
        self._earlier_beams.append(beam)
        reached = beam.score[:, None] + log_probs  # (tokens, labels)
        staying = reached + self.topology.stay[beam.label]
        beginning = reached + self.topology.begin[beam.label]

        # The scorer never forbids staying, so the best of those moves is a safe yardstick.
        floor = staying.max() - self.margin
        rows, labels = self._worth_trying(staying, floor)
        nothing = np.full(len(rows), NONE)
        tokens = beam.take(rows)._replace(
            score=staying[rows, labels], label=labels, symbol=nothing, word=nothing
        )
        rows, labels = self._worth_trying(beginning, floor)
        if len(rows):
            arcs = self.scorer.extend(beam.state[rows], labels)
            rows, labels = rows[arcs.source], labels[arcs.source]
            tokens = Tokens.join(tokens, self._follow(arcs, rows, beginning[rows, labels], labels))

        # Merging shrinks the list, so a few times the width is kept until then.
        best = np.argsort(-tokens.score)[: 3 * self.width]
        best = best[tokens.score[best] > tokens.score[best[0]] - self.margin]
        future = tokens.state[best] * len(log_probs) + tokens.label[best]
        self.beam = self._merge(tokens, best, future, self.width)

    def finish(self, n_best: int = 1) -> list[Hypothesis]:
        """Return the best hypothesis, then those that also reached the end or merged into it."""
        arcs = self.scorer.finish(self.beam.state)
        rows = arcs.source
        tokens = self._follow(arcs, rows, self.beam.score[rows], np.full(len(rows), NONE))
        ranked = np.argsort(-tokens.score)
        ends = self._merge(tokens, ranked, tokens.text[ranked], n_best)

        history = Tokens.join(*self._history)
        traces = self._trace(history, ends.parent)
        rivals, behind = self._merged_rivals(history, traces[0], n_best - 1)
        traces = np.concatenate([traces, rivals])
        scores = np.concatenate([ends.score, ends.score[0] - behind])

        by_text: dict[tuple[bytes, bytes], Hypothesis] = {}
        for i in np.argsort(-scores, kind="stable"):
            found = _read(history, traces[i], scores[i])
            by_text.setdefault((found.symbols.tobytes(), found.words.tobytes()), found)
            if len(by_text) == n_best:
                break
        return list(by_text.values())

    def rewind(self, frames: int) -> None:
        """Go back to how the search stood after this many frames."""
        while len(self._earlier_beams) > frames:
            self.beam = self._earlier_beams.pop()
            self._history.pop()
            self._rows -= len(self._winners.pop())

    def leader(self) -> Hypothesis:
        """Return the first of `prefixes`, cheaply enough to follow a stream."""
        row, first_row = self.beam.parent[0], self._rows
        moves = np.empty((len(self._earlier_beams), 3), np.int64)
        for frame in reversed(range(len(moves))):
            tokens = self._history[frame + 1]
            first_row -= len(tokens.score)
            i = row - first_row
            moves[frame] = tokens.label[i], tokens.symbol[i], tokens.word[i]
            row = tokens.parent[i]
        return _hypothesis(moves[:, 0], moves[:, 1], moves[:, 2], self.beam.score[0])

    def prefixes(self) -> list[Hypothesis]:
        """Return the tokens now in the beam, best first, for watching the search at work."""
        history = Tokens.join(*self._history)
        traces = self._trace(history, self.beam.parent)
        return [_read(history, *token) for token in zip(traces, self.beam.score, strict=True)]

    def _worth_trying(self, scores: Floats, floor: float) -> tuple[Ints, Ints]:
        """Return the token and label of each move above the floor, or of the best if many are."""
        scores = scores.ravel()
        most = _MOVES_PER_TOKEN * max(self.width, 64)
        moves = (scores > floor).nonzero()[0]
        if len(moves) > most:
            moves = moves[scores[moves].argpartition(-most)[-most:]]
        return np.divmod(moves, len(self.topology.stay))

    def _follow(self, arcs: Arcs, rows: Ints, acoustic: Floats, symbols: Ints) -> Tokens:
        """Return the tokens that these rows of the beam become by taking the scorer's arcs."""
        beam = self.beam
        return Tokens(
            score=acoustic + arcs.score,
            state=arcs.state,
            text=(beam.text[rows] + (arcs.word << 16) + symbols) * _HASH,
            parent=beam.parent[rows],
            label=symbols,
            symbol=symbols,
            word=arcs.word,
        )

    def _merge(self, tokens: Tokens, ranked: Ints, keys: Ints, keep: int) -> Tokens:
        """Merge the `ranked` rows that share a key into the first of them, and return the best."""
        order = np.argsort(keys, kind="stable")
        tokens, keys = tokens.take(ranked[order]), keys[order]
        is_winner = np.concatenate([[True], keys[1:] != keys[:-1]])
        winners = is_winner.nonzero()[0]
        merged_into = winners[is_winner.cumsum() - 1]
        scores = tokens.score[winners]
        if self.add_paths:
            same_text = np.where(tokens.text == tokens.text[merged_into], tokens.score, -np.inf)
            scores = np.logaddexp.reduceat(same_text, winners)

        best = np.argsort(-scores)[:keep]
        rows = winners[best]
        survivors = tokens.take(rows)._replace(score=scores[best], parent=self._rows + rows)
        self._history.append(tokens)
        self._winners.append(self._rows + merged_into)
        self._rows += len(merged_into)
        return survivors

    def _merged_rivals(self, history: Tokens, best: Ints, n: int) -> tuple[Ints, Floats]:
        """Return the n closest other texts that merged into the `best` trace, and their deficits.

        A token that lost a merge had the winner's future, so its trace goes on as the best does.
        """
        winners = np.concatenate(self._winners)
        frames = np.arange(len(self._history)).repeat([len(rows) for rows in self._winners])
        into_best = winners == np.append([0], best)[frames]
        losers = np.flatnonzero(into_best & (history.text != history.text[winners]))
        behind = history.score[winners[losers]] - history.score[losers]
        closest = np.argsort(behind)[:n]
        losers = losers[closest]
        traces = self._trace(history, best[-1:].repeat(len(losers)), losers, frames[losers])
        return traces, behind[closest]

    def _trace(
        self, history: Tokens, rows: Ints, branches: Ints | None = None, at: Ints | None = None
    ) -> Ints:
        """Walk back from `rows`, and return each one's row of the history in every frame.

        Trace i leaves its way at frame `at[i]`, and goes on back from the row `branches[i]`.
        """
        traces = np.empty((len(rows), len(self._history) - 1), np.int64)
        for frame in range(traces.shape[1], 0, -1):
            if branches is not None:
                rows = np.where(at == frame, branches, rows)
            traces[:, frame - 1] = rows
            rows = history.parent[rows]
        return traces


def _read(history: Tokens, trace: Ints, score: float) -> Hypothesis:
    return _hypothesis(history.label[trace], history.symbol[trace], history.word[trace], score)


def _hypothesis(labels: Ints, symbols: Ints, words: Ints, score: float) -> Hypothesis:
    """Return the hypothesis of a token that made these moves, one for each frame."""
    starts, ends = (symbols != NONE).nonzero()[0], (words != NONE).nonzero()[0]
    path = labels[labels != NONE]  # finishing is a step with no frame, and so no label
    return Hypothesis(path, symbols[starts], starts, words[ends], ends, float(score))


def beam_search(
    log_probs: Floats,
    topology: Topology,
    scorer: Scorer | None = None,
    width: int = 64,
    margin: float = np.inf,
    add_paths: bool = True,
    n_best: int = 1,
) -> list[Hypothesis]:
    """Return the n best readings of (frames, labels) scores. Memory grows with frames × width."""
    search = BeamSearch(topology, scorer, width, margin, add_paths)
    for frame in log_probs:
        search.step(frame)
    return search.finish(n_best)
