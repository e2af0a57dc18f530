"""A text with all its readings, and the search for the one that is closest to a reference.

The idea is that of the alternations in NIST's sclite. Here the reference keeps its usual reading,
so that every system's errors are divided by the same number of words.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import accumulate, count
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from asrcore.language.readings import Readings

_ERROR = 1000  # the cost of a word error. Leaving the usual reading costs 1, which settles ties.

# A long text is searched in stretches, since the work grows as the square of a stretch's errors.
_STRETCH_WORDS = 40


class Form(Enum):
    """Where a word comes from. `Readings` explains the difference between the last two."""

    SPELLED = "the text spells it out"
    EXACT = "an exact reading"
    LOOSE = "a loose reading"


class Arc(NamedTuple):
    """Another way to say the usual words from `start` to before `end`."""

    start: int
    end: int
    words: list[str]
    form: Form


@dataclass
class Lattice:
    words: list[str] = field(default_factory=list)  # the usual reading
    arcs: list[Arc] = field(default_factory=list)
    explicit: set[int] = field(default_factory=set)  # positions of the words that `append` added

    def append(self, readings: Readings) -> None:
        """Add the usual reading to the words, and the others as arcs beside it."""
        start = len(self.words)
        self.words += readings.usual.split()
        end = len(self.words)
        self.explicit.update(range(start, end))
        self.arcs += [Arc(start, end, other.split(), Form.EXACT) for other in readings.exact[1:]]
        self.arcs += [Arc(start, end, other.split(), Form.LOOSE) for other in readings.loose]

    def form(self, position: int) -> Form:
        return Form.EXACT if position in self.explicit else Form.SPELLED

    def vocabulary(self) -> set[str]:
        return set(self.words).union(*(arc.words for arc in self.arcs))

    def part(self, start: int, end: int) -> "Lattice":
        """Return the lattice of the words from `start` to before `end`."""
        inside = (arc for arc in self.arcs if start <= arc.start and arc.end <= end)
        return Lattice(
            self.words[start:end],
            [arc._replace(start=arc.start - start, end=arc.end - start) for arc in inside],
            {position - start for position in range(start, end) if position in self.explicit},
        )


def closest_reading(hypothesis: Lattice, reference: Lattice) -> list[str]:
    """Return the reading of the hypothesis that has the fewest errors against the reference.

    Where it says what an arc of the reference says, it is given the reference's usual words.
    """
    if len(reference.words) + len(hypothesis.words) <= 4 * _STRETCH_WORDS:
        return _closest(hypothesis, reference)
    words: list[str] = []
    i = j = 0
    for next_i, next_j in _cuts(reference, hypothesis):
        words += _closest(hypothesis.part(j, next_j), reference.part(i, next_i))
        i, j = next_i, next_j
    return words


def _cuts(reference: Lattice, hypothesis: Lattice) -> Iterator[tuple[int, int]]:
    """Yield the ends of the stretches, best of all amid words on which the two texts agree."""
    in_reference_arc, in_hypothesis_arc = (
        {position for arc in text.arcs for position in range(arc.start + 1, arc.end)}
        for text in (reference, hypothesis)
    )
    last_cut = 0
    for block in Levenshtein.opcodes(reference.words, hypothesis.words):
        length = max(block.src_end - block.src_start, block.dest_end - block.dest_start)
        for offset in range(length):
            i = min(block.src_start + offset, block.src_end)
            j = min(block.dest_start + offset, block.dest_end)
            stretches = (i + j - last_cut) // (2 * _STRETCH_WORDS)
            agree = block.tag == "equal" and (offset > 0 or stretches >= 2)
            is_clear = i not in in_reference_arc and j not in in_hypothesis_arc
            if (stretches >= 1 and agree and is_clear) or stretches >= 3:
                yield i, j
                last_cut = i + j
    yield len(reference.words), len(hypothesis.words)


def _closest(hypothesis: Lattice, reference: Lattice) -> list[str]:
    # Most texts have no arc that could help, and are spared the search.
    in_reference, in_hypothesis = reference.vocabulary(), hypothesis.vocabulary()
    reference_arcs = [arc for arc in reference.arcs if in_hypothesis.issuperset(arc.words)]
    hypothesis_arcs = [
        arc
        for arc in hypothesis.arcs
        if 2 * sum(word in in_reference for word in arc.words) >= len(arc.words)
    ]
    if not (reference_arcs or hypothesis_arcs):
        return hypothesis.words
    hypothesis = Lattice(hypothesis.words, hypothesis_arcs, hypothesis.explicit)
    reference = Lattice(reference.words, reference_arcs, reference.explicit)
    errors_ahead = _certain_errors(reference, in_hypothesis)
    if Levenshtein.distance(reference.words, hypothesis.words) == errors_ahead[0]:
        return hypothesis.words
    return _Search(hypothesis, reference).run(errors_ahead)


def _certain_errors(reference: Lattice, in_hypothesis: set[str]) -> list[int]:
    """Return, for each position, how many words from there on no reading can get right."""
    hopeless = [word not in in_hypothesis for word in reference.words]
    for arc in reference.arcs:
        hopeless[arc.start : arc.end] = [False] * (arc.end - arc.start)
    return list(accumulate(reversed(hopeless), initial=0))[::-1]


class _Edge(NamedTuple):
    word: str
    form: Form
    target: int
    cost: int
    must_match: bool = False

    def matches(self, word: str, form: Form) -> bool:
        forms = (self.form, form)
        return self.word == word and (Form.SPELLED in forms or Form.LOOSE not in forms)


_State = tuple[int, int]  # how many reference words are used, and a node of the hypothesis
_Move = tuple[int, _State, list[str]]  # its cost, where it leads, and the words that it writes


class _Search:
    """Edit distance as a shortest path (A* search), with the hypothesis as a graph of words."""

    def __init__(self, hypothesis: Lattice, reference: Lattice) -> None:
        self.reference = reference
        self.goal = (len(reference.words), len(hypothesis.words))
        self.reference_arcs: dict[int, list[Arc]] = defaultdict(list)
        for arc in reference.arcs:
            self.reference_arcs[arc.start].append(arc)

        # Node j stands before the usual word j. The nodes inside arcs have higher numbers.
        self.edges: dict[int, list[_Edge]] = defaultdict(list)
        for j, word in enumerate(hypothesis.words):
            self.edges[j].append(_Edge(word, hypothesis.form(j), j + 1, 0))
        new_nodes = count(len(hypothesis.words) + 1)
        for arc in hypothesis.arcs:
            nodes = [arc.start, *(next(new_nodes) for _ in arc.words[1:]), arc.end]
            # Joining "u s a" into "usa" must not turn three wrong words into one.
            joins = arc.form is Form.SPELLED and len(arc.words) < arc.end - arc.start
            must_match = joins or arc.form is Form.LOOSE
            for word, node, target in zip(arc.words, nodes, nodes[1:], strict=False):
                self.edges[node].append(_Edge(word, arc.form, target, 1, must_match))

    def run(self, errors_ahead: list[int]) -> list[str]:
        """Return the words of the cheapest path. `errors_ahead` is the search's lower bound."""
        queue: list[tuple[int, int, _State, list[str]]] = [(0, 0, (0, 0), [])]
        best = {(0, 0): 0}
        while True:
            _, cost, state, words = heapq.heappop(queue)
            if state == self.goal:
                return words
            if cost > best[state]:
                continue
            for extra, target, written in self._moves(*state):
                total = cost + extra
                if target not in best or total < best[target]:
                    best[target] = total
                    estimate = total + _ERROR * errors_ahead[target[0]]
                    heapq.heappush(queue, (estimate, total, target, words + written))

    def _moves(self, i: int, node: int) -> Iterator[_Move]:
        words = self.reference.words
        has_word = i < len(words)
        if has_word:
            yield _ERROR, (i + 1, node), []  # a deletion
        for edge in self.edges[node]:
            if has_word and edge.matches(words[i], self.reference.form(i)):
                yield edge.cost, (i + 1, edge.target), [edge.word]
            elif has_word and not edge.must_match:
                yield _ERROR + edge.cost, (i + 1, edge.target), [edge.word]  # a substitution
            if not edge.must_match:
                yield _ERROR + edge.cost, (i, edge.target), [edge.word]  # an insertion
        for arc in self.reference_arcs.get(i, ()):
            for target in self._follow(node, arc):
                yield 1, (arc.end, target), words[i : arc.end]

    def _follow(self, node: int, arc: Arc) -> set[int]:
        """Return the nodes that the hypothesis can reach from `node` by saying the arc's words."""
        nodes = {node}
        for word in arc.words:
            edges = (edge for node in nodes for edge in self.edges[node])
            nodes = {edge.target for edge in edges if edge.matches(word, arc.form)}
        return nodes
