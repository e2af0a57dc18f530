"""Check a student's forward pass and prefix search against our trellis, loss and search."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby, product
from math import prod
from typing import NamedTuple

import numpy as np
import torch

from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.decoding.forced_alignment import Trellis
from asrcore.decoding.greedy import runs
from asrcore.decoding.prefix_search import Prefix
from asrcore.decoding.prefix_search import prefix_search as our_search
from asrcore.homework.checking import Checks, Function
from asrcore.homework.comparing import Case, Tolerance, compare
from asrcore.homework.materials import ctc_model, example_recording
from asrcore.lessons.ctc_paths import forward as our_forward

check = Checks()

Array = np.ndarray
Language = Callable[[Prefix], float]

_OF_PROBABILITIES = Tolerance(1e-4, 0)  # they may be tiny, and still matter


class States(NamedTuple):
    labels: Array
    can_skip: Array


class Endings(NamedTuple):
    p_blank: float
    p_symbol: float


class Ranking(NamedTuple):
    beam: dict[Prefix, float]
    probabilities_in_order: list[float]


def _posteriors(steps: int, labels: int, seed: int) -> Array:
    return np.random.default_rng(seed).dirichlet(np.ones(labels), steps)


@cache
def _speech() -> tuple[Array, list[int]]:
    """Return a trained network's log posteriors of a clip, and the labels of its text."""
    model = ctc_model("gru")
    log_probs = model.emit(example_recording("morning")).log_probs.astype(float)
    return log_probs, model.alphabet.encode("the little boy will see his friends in the morning")


def _small_cases() -> list[Case]:
    """Return cases of (probs, target) whose paths are few enough to list."""
    rows = [
        (3, [1, 2], ""),
        (5, [1, 1], "What must stand between two equal symbols?"),
        (5, [2, 1, 1], ""),
        (2, [1, 1], "No path this short spells that text."),
        (1, [2], "There is only the first step."),
        (3, [], "The empty text has one path, and one state."),
    ]
    return [
        Case(
            f"{steps} random steps and the target {target}",
            (_posteriors(steps, 3, n), target),
            hint,
        )
        for n, (steps, target, hint) in enumerate(rows)
    ]


def _log_cases() -> list[Case]:
    """Return cases of (log_probs, target): the small ones, and then long ones."""
    cases = [
        Case(description, (np.log(probs), target), hint)
        for description, (probs, target), hint in _small_cases()
    ]
    underflow = "Some number became too small for a float. Never leave the logarithms."
    return [
        *cases,
        Case("400 random steps", (np.log(_posteriors(400, 29, 0)), [3, 3, 5]), underflow),
        Case("a trained network's posteriors of speech", _speech()),
    ]


@check.exercise
def collapse(student: Function) -> str:
    def ours(path: Sequence[int]) -> list[int]:
        numbers = list(map(str, range(29)))
        spans = runs(np.array(path, int), np.zeros((len(path), 29), np.float32), numbers)
        return [int(span.label) for span in spans if span.label != "0"]

    paths = [[1, 1, 0, 2], [1, 0, 1, 1], [0, 2, 2, 1, 2], [0, 0], []]
    cases = [Case(f"the path {path}", (path,)) for path in paths]
    cases.append(Case("a trained network's best path", (_speech()[0].argmax(axis=1).tolist(),)))
    mistakes: dict[str, Function] = {
        "Your version can never write a double letter. Which of the two rules comes first?": (
            lambda path: [label for label, _ in groupby(filter(None, path))]
        ),
        "Repeats are not merged.": lambda path: list(filter(None, path)),
        "The blanks are still there.": lambda path: [label for label, _ in groupby(path)],
    }
    return compare(student, ours, cases, mistakes)


def _loss(log_probs: Array, target: Sequence[int]) -> float:
    return float(ctc_losses(torch.from_numpy(log_probs)[None], [target])[0])


def _probability(probs: Array, target: Sequence[int]) -> float:
    return float(np.exp(-_loss(np.log(probs), target)))


_BEST_PATH = "That is the best path alone, as Viterbi finds it. CTC adds up all the paths."


@check.exercise
def probability_by_listing(student: Function) -> str:
    def best_path(probs: Array, target: Sequence[int]) -> float:
        return float(np.exp(_log_alpha(np.log(probs), target, "best path")[-1, -2:].max()))

    hint = "A list is never equal to a tuple. Is that how you compare your texts?"
    first, *others = _small_cases()
    cases = [first._replace(hint=hint), *others]
    return compare(student, _probability, cases, {_BEST_PATH: best_path}, _OF_PROBABILITIES)


@check.exercise
def trellis_states(student: Function) -> str:
    def states(target: Sequence[int], fault: str = "") -> States:
        trellis = _trellis(target, fault)
        return States(trellis.labels, trellis.can_skip)

    hint = "There is a blank at each end too. No path skips into the first two states."
    targets = [[1, 2], [1, 1, 2], [2, 1, 2, 2], [3], [], _speech()[1]]
    cases = [Case(f"the target {target}", (target,), hint) for target in targets]
    cases[-1] = cases[-1]._replace(description="a whole sentence")
    mistakes = {hint: partial(states, fault=fault) for hint, fault in _SKIP_FAULTS.items()}
    return compare(student, states, cases, mistakes)


_SKIP_FAULTS = {
    "Your paths never jump over a blank, but two different symbols need none between them.": (
        "never skips"
    ),
    "Your paths jump from a symbol to an equal one. What would such a path collapse to?": (
        "skips between equals"
    ),
    "Your paths jump from one blank to the next, and so leave out a symbol.": "skips symbols",
}
_FAULTS = _SKIP_FAULTS | {
    _BEST_PATH: "best path",
    "A path need not start with a blank.": "starts with a blank",
    "A path may also start with a blank.": "starts with a symbol",
    "A path may stay in its state for many steps, in a blank too.": "never stays",
    "Your paths never pass through the blank between two symbols.": "always skips",
}


def _trellis(target: Sequence[int], fault: str = "") -> Trellis:
    trellis = Trellis.of(target)
    state = np.arange(len(trellis.labels))
    wrong_skips = {
        "never skips": state < 0,
        "skips between equals": (state >= 2) & (state % 2 == 1),
        "skips symbols": trellis.can_skip | ((state >= 2) & (state % 2 == 0)),
    }
    return replace(trellis, can_skip=wrong_skips.get(fault, trellis.can_skip))


def _log_alpha(log_probs: Array, target: Sequence[int], fault: str = "") -> Array:
    """Return our forward sums, or those of a forward pass with one of `_FAULTS`."""
    if not fault:
        return our_forward(log_probs, target)
    trellis = _trellis(target, fault)
    combine = np.maximum if fault == "best path" else np.logaddexp
    rows = [trellis.start()]
    for step, frame in enumerate(log_probs):
        arrivals = trellis.arrivals(rows[-1])  # by staying, moving and skipping
        if fault == ("never stays" if step else "starts with a symbol"):
            arrivals[0] = -np.inf
        if fault == "starts with a blank" and not step:
            arrivals[1] = -np.inf
        if fault == "always skips":
            arrivals[1, trellis.can_skip] = -np.inf
        rows.append(combine.reduce(arrivals) + frame[trellis.labels])
    return np.array(rows[1:])


@check.exercise
def forward(student: Function) -> str:
    def alpha(probs: Array, target: Sequence[int], fault: str = "") -> Array:
        return np.exp(_log_alpha(np.log(probs), target, fault))

    hint = "Find the first wrong entry by hand. In Python, index −1 is the last state."
    first, *others = _small_cases()
    speech = Case("a second of speech", (np.exp(_speech()[0][:33]), _speech()[1][:10]))
    mistakes = {hint: partial(alpha, fault=fault) for hint, fault in _FAULTS.items()}
    cases = [first._replace(hint=hint), *others, speech]
    return compare(student, alpha, cases, mistakes, Tolerance(1e-4, 1e-250))


@check.exercise
def log_forward(student: Function) -> str:
    hint = "A probability of 0 has the logarithm `-np.inf`, and a product becomes a sum."
    first, *others = _log_cases()
    mistakes = {hint: partial(_log_alpha, fault=fault) for hint, fault in _FAULTS.items()}
    return compare(student, _log_alpha, [first._replace(hint=hint), *others], mistakes)


@check.exercise
def ctc_loss(student: Function) -> str:
    def ending_in(states: slice) -> Function:
        return lambda *case: -np.logaddexp.reduce(_log_alpha(*case)[-1, states])

    mistakes: dict[str, Function] = {
        "A path need not end with a blank.": ending_in(slice(-1, None)),
        "A path may also end with a blank.": ending_in(slice(-2, -1)),
        "You count paths that have not yet spelled the whole text.": ending_in(slice(None)),
        "Adding two logarithms multiplies their probabilities.": (
            lambda *case: -_log_alpha(*case)[-1, -2:].sum()
        ),
    }
    return compare(student, _loss, _log_cases(), mistakes)


def _no_language(prefix: Prefix) -> float:
    return 1.0


def _toy_language(prefix: Prefix) -> float:
    return 1 / (1 + len(prefix) + prefix[-1])


def _all_prefixes(probs: Array, language: Language) -> dict[Prefix, Endings]:
    """Return the beam after these steps if nothing is pruned, from each text's own trellis."""
    if not len(probs):
        return {(): Endings(1.0, 0.0)}
    beam = {}
    for length in range(len(probs) + 1):
        for prefix in product(range(1, probs.shape[1]), repeat=length):
            weight = prod(language(prefix[: n + 1]) for n in range(length))
            alpha = weight * np.exp(_log_alpha(np.log(probs), prefix)[-1])
            if alpha[-2:].any():
                beam[prefix] = Endings(alpha[-1], alpha[-2] if prefix else 0.0)
    return beam


def _faulty_extension(
    beam: dict[Prefix, Endings], step: Array, language: Language, fault: str
) -> dict[Prefix, Endings]:
    found: dict[Prefix, Array] = defaultdict(lambda: np.zeros(2))
    for prefix, (p_blank, p_symbol) in beam.items():
        total = p_blank + p_symbol
        found[prefix][0] += step[0] * (p_blank if fault == "blank after blank only" else total)
        for symbol in range(1, len(step)):
            longer, repeats = (*prefix, symbol), prefix[-1:] == (symbol,)
            if repeats and fault != "never stays":
                found[prefix][1] += step[symbol] * (total if fault == "always stays" else p_symbol)
            source = p_blank if repeats and fault != "doubles freely" else total
            if not (repeats and fault == "never doubles"):
                weight = 1 if fault == "no language" else language(longer)
                found[longer][1] += step[symbol] * source * weight
    return {prefix: Endings(*endings) for prefix, endings in found.items() if endings.any()}


@check.exercise
def extend(student: Function) -> str:
    def possible_prefixes(*arguments: object) -> dict[Prefix, Sequence[float]]:
        return {prefix: ends for prefix, ends in student(*arguments).items() if np.any(ends)}

    def ours(beam: dict[Prefix, Endings], step: Array, language: Language) -> object:
        [seen] = np.flatnonzero((probs == step).all(axis=1))
        return _all_prefixes(probs[: seen + 1], language)

    def beam_before(t: int, language: Language) -> dict[Prefix, Endings]:
        # Both orders are tried, since `=` in place of `+=` goes unnoticed in one of them.
        return dict(sorted(_all_prefixes(probs[:t], language).items(), reverse=t % 2 == 0))

    probs = _posteriors(4, 3, seed=7)
    hints = {
        _no_language: "Two prefixes of the beam can lead to the same one, and then both count.",
        _toy_language: "`language` is paid once for each symbol: when the prefix grows by it.",
    }
    cases = [
        Case(
            f"step {t + 1} of a search with {'no' if language is _no_language else 'a'} language",
            (beam_before(t, language), probs[t], language),
            hint if t or language is _toy_language else "",
        )
        for language, hint in hints.items()
        for t in range(len(probs))
    ]
    faults = {
        "A blank may follow any path of a prefix, however that ends.": "blank after blank only",
        "The last symbol may go on for another step, and adds nothing then.": "never stays",
        "After a blank, the same symbol again is a new one, and not a repeat.": "always stays",
        "Only some of a prefix's paths can double its last symbol. Which?": "doubles freely",
        "Your search can never write a double letter.": "never doubles",
        "`language` is not used.": "no language",
    }
    mistakes = {hint: partial(_faulty_extension, fault=fault) for hint, fault in faults.items()}
    return compare(possible_prefixes, ours, cases, mistakes, _OF_PROBABILITIES)


@check.exercise
def prefix_search(student: Function) -> str:
    def ranking(found: list[tuple[Prefix, float]]) -> Ranking:
        possible = {tuple(prefix): probability for prefix, probability in found if probability}
        return Ranking(possible, list(possible.values()))

    def ours(probs: Array, width: int, language: Language) -> Ranking:
        return ranking(our_search(probs, width, language))

    hint = "After every step, keep the prefixes whose two parts add up to most, the best first."
    searches = {
        "2 random steps and a width of 9": (_posteriors(2, 3, 1), 9, _no_language),
        "5 random steps and a width of 2": (_posteriors(5, 3, 2), 2, _no_language),
        "6 random steps and a width of 4": (_posteriors(6, 4, 3), 4, _no_language),
        "5 random steps with a language": (_posteriors(5, 4, 4), 3, _toy_language),
        "a trained network's posteriors of speech": (np.exp(_speech()[0]), 8, _no_language),
    }
    mistakes: dict[str, Function] = {
        "You prune only at the end, so on real speech the beam would never stop growing.": (
            lambda probs, width, language: ranking(our_search(probs, 10_000, language)[:width])
        ),
        "`language` is not passed on.": lambda probs, width, _: ours(probs, width, _no_language),
    }
    cases = [Case(description, search, hint) for description, search in searches.items()]
    return compare(
        lambda *search: ranking(student(*search)), ours, cases, mistakes, _OF_PROBABILITIES
    )
