"""The one beam search: label scores per frame in, the likeliest symbol sequences out.

A *topology* says which moves from one frame's label to the next begin a new symbol, and a
*scorer* says how likely that symbol is after the ones before it. A *token* is a path through
the frames so far. At each frame every token tries every move, tokens with the same future are
merged, and only the best few go on. Each step works on all tokens at once, as arrays.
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
    """Label 0 is the blank. Blanks and repeats add nothing; any other label is a new symbol."""
    silent = np.eye(labels, dtype=bool)
    silent[:, 0] = True
    return Topology(np.where(silent, 0.0, -np.inf), np.where(silent, -np.inf, 0.0))


def self_loops(log_transitions: Floats, repeat: float = -np.inf) -> Topology:
    """An HMM with a state per label. `repeat` scores saying a symbol twice, as in "this sea"."""
    loop = np.eye(len(log_transitions), dtype=bool)
    return Topology(
        np.where(loop, log_transitions, -np.inf), np.where(loop, repeat, log_transitions)
    )


class Arcs(NamedTuple):
    """A scorer's answers. A question may get none (not allowed) or several (two, too, to)."""

    source: Ints  # which question this answers
    state: Ints
    score: Floats  # already weighted
    word: Ints  # the word that this arc ends, or NONE

    def join(self, more: "Arcs") -> "Arcs":
        return Arcs._make(map(np.concatenate, zip(self, more, strict=True)))


class Scorer(Protocol):
    """Knows the language. A state is one integer, and equal states must have equal futures."""

    start: int

    def extend(self, states: Ints, symbols: Ints) -> Arcs:
        """What follows from adding `symbols[i]` in `states[i]`."""

    def finish(self, states: Ints) -> Arcs:
        """What it costs to stop in `states[i]`."""


class NoLanguage:
    """Any text is as good as any other. The state is a hash of the text, so no two texts merge."""

    start = 0

    def extend(self, states: Ints, symbols: Ints) -> Arcs:
        return self.finish((states + symbols + 1) * _HASH)

    def finish(self, states: Ints) -> Arcs:
        n = len(states)
        return Arcs(np.arange(n), states, np.zeros(n), np.full(n, NONE))


class Tokens(NamedTuple):
    """Paths through the frames so far, one per row."""

    score: Floats
    state: Ints
    text: Ints  # a hash of the symbols and words so far
    parent: Ints  # where the path was a frame ago, as a row of the search's history
    label: Ints
    symbol: Ints  # what began in this frame, or NONE
    word: Ints  # what ended in this frame, or NONE
    language: Floats  # the scorer's share of the score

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
    language: float  # the scorer's share of the score

    @property
    def acoustic(self) -> float:
        return self.score - self.language


class BeamSearch:
    """Call `step` for each frame, then `finish`.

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
        first = (0.0, self.scorer.start, 0, 0, 0, NONE, NONE, 0.0)
        self.beam = Tokens(*(np.array([value]) for value in first))
        self._history = [self.beam]  # every frame's tokens, merged away or not
        self._winners = [np.array([0])]  # for each of those, the row it was merged into
        self._rows = 1

    def step(self, log_probs: Floats) -> None:
        """Take in one frame's (labels,) scores."""
        beam = self.beam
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
        """The best hypothesis, then its rivals: those that reached the end or merged into it."""
        arcs = self.scorer.finish(self.beam.state)
        rows = arcs.source
        tokens = self._follow(arcs, rows, self.beam.score[rows], np.full(len(rows), NONE))
        best = np.argsort(-tokens.score)
        ends = self._merge(tokens, best, tokens.text[best], n_best)

        history, winners = Tokens.join(*self._history), np.concatenate(self._winners)
        frame = np.repeat(np.arange(len(self._history)), [len(w) for w in self._winners])
        paths = self._trace(history, ends.parent)

        # A rival that lost a merge would have gone on just as the winner did.
        on_best = winners == np.append([0], paths[0])[frame]
        losers = np.flatnonzero(on_best & (history.text != history.text[winners]))
        behind = history.score[winners[losers]] - history.score[losers]
        closest = np.argsort(behind)[: n_best - 1]
        losers, behind = losers[closest], behind[closest]
        detours = self._trace(history, paths[0, -1:].repeat(len(losers)), losers, frame[losers])
        extra = history.language[losers] - history.language[winners[losers]]

        scores = np.concatenate([ends.score, ends.score[0] - behind])
        language = np.concatenate([ends.language, ends.language[0] + extra])
        paths = np.concatenate([paths, detours])
        found: dict[tuple[bytes, bytes], Hypothesis] = {}
        for i in np.argsort(-scores, kind="stable"):
            hypothesis = _read(history, paths[i], scores[i], language[i])
            found.setdefault((hypothesis.symbols.tobytes(), hypothesis.words.tobytes()), hypothesis)
            if len(found) == n_best:
                break
        return list(found.values())

    def prefixes(self) -> list[Hypothesis]:
        """The tokens now in the beam, best first, for watching the search at work."""
        history = Tokens.join(*self._history)
        paths = self._trace(history, self.beam.parent)
        return [
            _read(history, path, score, language, finished=False)
            for path, score, language in zip(
                paths, self.beam.score, self.beam.language, strict=True
            )
        ]

    def _worth_trying(self, scores: Floats, floor: float) -> tuple[Ints, Ints]:
        """Token and label of each move above the floor; only the best, if they are very many."""
        scores, most = scores.ravel(), _MOVES_PER_TOKEN * max(self.width, 64)
        moves = (scores > floor).nonzero()[0]
        if len(moves) > most:
            moves = moves[scores[moves].argpartition(-most)[-most:]]
        return np.divmod(moves, len(self.topology.stay))

    def _follow(self, arcs: Arcs, rows: Ints, acoustic: Floats, symbols: Ints) -> Tokens:
        beam = self.beam
        return Tokens(
            score=acoustic + arcs.score,
            state=arcs.state,
            text=(beam.text[rows] + (arcs.word << 16) + symbols) * _HASH,
            parent=beam.parent[rows],
            label=symbols,
            symbol=symbols,
            word=arcs.word,
            language=beam.language[rows] + arcs.score,
        )

    def _merge(self, tokens: Tokens, ranked: Ints, keys: Ints, keep: int) -> Tokens:
        """Of the `ranked` rows that share a key, the first wins. Returns the best winners."""
        order = np.argsort(keys, kind="stable")
        tokens, keys = tokens.take(ranked[order]), keys[order]
        leads = np.concatenate([[True], keys[1:] != keys[:-1]])
        leaders = leads.nonzero()[0]
        winner = leaders[leads.cumsum() - 1]
        score = tokens.score[leaders]
        if self.add_paths:
            same_text = np.where(tokens.text == tokens.text[winner], tokens.score, -np.inf)
            score = np.logaddexp.reduceat(same_text, leaders)

        best = np.argsort(-score)[:keep]
        rows = leaders[best]
        survivors = tokens.take(rows)._replace(score=score[best], parent=self._rows + rows)
        self._history.append(tokens)
        self._winners.append(self._rows + winner)
        self._rows += len(winner)
        return survivors

    def _trace(
        self, history: Tokens, rows: Ints, detours: Ints | None = None, at: Ints | None = None
    ) -> Ints:
        """(paths, frames) rows of the history, walking back. Path i turns off at frame `at[i]`."""
        paths = np.empty((len(rows), len(self._history) - 1), np.int64)
        for t in range(paths.shape[1], 0, -1):
            if detours is not None:
                rows = np.where(at == t, detours, rows)
            paths[:, t - 1] = rows
            rows = history.parent[rows]
        return paths


def _read(
    history: Tokens, rows: Ints, score: float, language: float, finished: bool = True
) -> Hypothesis:
    symbols, words = history.symbol[rows], history.word[rows]
    starts, ends = (symbols != NONE).nonzero()[0], (words != NONE).nonzero()[0]
    path = history.label[rows[:-1] if finished else rows]  # finishing is a step with no frame
    return Hypothesis(
        path, symbols[starts], starts, words[ends], ends, float(score), float(language)
    )


def beam_search(
    log_probs: Floats,
    topology: Topology,
    scorer: Scorer | None = None,
    width: int = 64,
    margin: float = np.inf,
    add_paths: bool = True,
    n_best: int = 1,
) -> list[Hypothesis]:
    """Search (frames, labels) scores. Memory grows with frames × width: cut long recordings."""
    search = BeamSearch(topology, scorer, width, margin, add_paths)
    for frame in log_probs:
        search.step(frame)
    return search.finish(n_best)
