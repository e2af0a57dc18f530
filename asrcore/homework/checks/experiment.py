"""Check a student's experiment against our error counts, CTC loss and bootstrap."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cache, partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import torch
from rapidfuzz.distance import Indel
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector
from torch.nn.utils.rnn import pad_sequence

from asrcore.corpora.examples import example_clips
from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.evaluation import bootstrap
from asrcore.evaluation.bootstrap import MIN_GROUPS, Interval
from asrcore.homework.checking import Checks, Function, MismatchError
from asrcore.homework.comparing import Case, Tolerance, call, compare, difference
from asrcore.homework.materials import ctc_model, features_of, recognise
from asrcore.language.error_rates import count_errors
from asrcore.language.normaliser import as_spoken
from asrcore.networks.rnn import CtcRnn

check = Checks()

Array = np.ndarray

_RESAMPLES = 5000
# Two bootstraps never agree exactly. These are shares of our interval's width.
_WIDTH_TOLERANCE, _CENTRE_TOLERANCE = 0.1, 0.08


@cache
def _clips() -> list[tuple[Tensor, str]]:
    """Return the features and the text of the three short example clips."""
    model = ctc_model("gru")
    return [(features_of(model, clip.read()), as_spoken(clip.text)) for clip in example_clips()[:3]]


@check.exercise
def word_errors(student: Function) -> str:
    def ours(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
        return count_errors(reference, hypothesis).errors

    random = np.random.default_rng(4)
    pairs = [("a b c d", "a c d e"), ("a b c", "a x c"), ("b", "a a b"), ("a b", ""), ("", "a")]
    pairs += [(" ".join(row[:9]), " ".join(row[9:])) for row in random.choice(list("abc"), (5, 16))]
    pairs += [(text, recognise(ctc_model("gru"), features)) for features, text in _clips()]
    hint = "What does it cost to reach the first row, and the first column, of your table?"
    cases = [Case(f"“{a}” recognised as “{b}”", (a.split(), b.split()), hint) for a, b in pairs]
    mistakes: dict[str, Function] = {
        "You compare the words place by place, so one deletion spoils all that follow.": (
            lambda *texts: sum(a != b for a, b in zip_longest(*texts))
        ),
        "A substitution is one error, and not a deletion and an insertion.": Indel.distance,
        "Return the number of errors, and not yet a rate.": (
            lambda reference, hypothesis: ours(reference, hypothesis) / max(len(reference), 1)
        ),
    }
    return compare(student, ours, cases, mistakes)


def _results(speakers: Mapping[str, int], seed: int) -> pd.DataFrame:
    """Return made-up results for groups of so many speakers, who differ a lot from one another."""
    random = np.random.default_rng(seed)
    rows = []
    for group, count in speakers.items():
        for number in range(count):
            rate = random.beta(3, 7)
            for words in random.choice([2, 30], random.integers(6, 14)):
                # Short utterances fare worse, so a mean of the rates is not the WER.
                errors = random.binomial(words, min(rate + (0.3 if words == 2 else 0), 1))
                rows.append((f"{group}-{number}", group, words, errors))
    table = pd.DataFrame(rows, columns=["speaker", "group", "words", "errors"])
    return table.sample(frac=1, random_state=random).reset_index(drop=True)


@check.exercise
def split_by_speaker(student: Function) -> str:
    for sizes, share in [({"a": 12, "b": 12}, 0.25), ({"a": 30, "b": 6, "c": 2}, 0.5)]:
        table = _results(sizes, seed=5)
        description = f"groups of {' and '.join(map(str, sizes.values()))} speakers"
        splits = [
            np.asarray(
                call(student, Case(description, (table, share, np.random.default_rng(seed))))
            )
            for seed in (0, 0, 1, 2)
        ]
        for in_training in splits:
            if problem := _split_problem(table, in_training, share):
                raise MismatchError(f"On {description} and a share of {share}, {problem}")
        if not np.array_equal(splits[0], splits[1]):
            raise MismatchError("The same seed gives another split.", "Hint: Draw with `random`.")
        if all(np.array_equal(splits[0], other) for other in splits[2:]):
            raise MismatchError(
                "Every seed gives the same split.",
                "Hint: A corpus's first speakers may be unlike its last. Draw them at random.",
            )
    return "Tried on 2 tables, with 3 seeds each."


def _split_problem(table: pd.DataFrame, in_training: Array, share: float) -> str:
    if in_training.dtype != bool or in_training.shape != (len(table),):
        return "the result should hold `True` or `False` for each row of the table."
    if leaked := set(table.speaker[in_training]) & set(table.speaker[~in_training]):
        return f"{len(leaked)} speakers are on both sides, so their voices are no fair test."
    for group, rows in table.groupby("group"):
        count, wanted = (
            rows.speaker[in_training[rows.index]].nunique(),
            share * rows.speaker.nunique(),
        )
        if count != wanted:
            return f"group {group} has {count} speakers in training, and should have {wanted:g}."
    return ""


def _training_step(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    features: list[Tensor],
    targets: list[list[int]],
    fault: str = "",
) -> float:
    """Take a step with our own loss, and with one of `_STEP_FAULTS` or with none."""
    network.train(fault == "training mode")
    batch = pad_sequence(features, batch_first=True)
    frames = [batch.shape[1] if fault == "padding" else len(clip) for clip in features]
    output = network(batch, torch.tensor(frames))
    losses = ctc_losses(output.heads["letters"], targets, output.lengths)
    letters = torch.tensor([1 if fault == "per utterance" else len(target) for target in targets])
    loss = losses.sum() if fault == "sum" else (losses / letters).mean()
    if fault != "stale gradients":
        optimiser.zero_grad()
    loss.backward()
    if fault != "no clipping":
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    if fault != "no step":
        optimiser.step()
    return loss.item()


_STEP_FAULTS = {
    "Torch adds each new gradient to the one from the step before.": "stale gradients",
    "The weights do not move.": "no step",
    "The network takes the padding for speech. Give it each clip's own length.": "padding",
    "The gradient is not clipped between `backward` and the optimiser's step.": "no clipping",
    "Your loss is a sum. Ours is a mean, of losses per letter.": "sum",
    "Your loss is per utterance. Ours is per letter.": "per utterance",
    "Leave the network in evaluation mode, or batch norm forgets its statistics.": "training mode",
}


@check.exercise
def training_step(student: Function) -> str:
    model = ctc_model("gru")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        sizes = model.front_end.width, len(model.alphabet)
        start = CtcRnn(*sizes, bidirectional=True, layers=1, units=8, dropout=0).eval()

    def two_steps(step: Function, features: list[Tensor], texts: list[str]) -> dict[str, Any]:
        network = deepcopy(start)
        found: dict[str, Any] = {}
        optimiser = torch.optim.SGD(network.parameters(), lr=0.5)
        for name in ("first", "second"):
            before = parameters_to_vector(network.parameters()).detach()
            loss = step(network, optimiser, features, list(map(model.alphabet.encode, texts)))
            if not isinstance(loss, float):
                raise MismatchError("It should return the loss as a float. See `Tensor.item`.")
            change = parameters_to_vector(network.parameters()).detach() - before
            found |= {f"{name} loss": loss, f"{name} change of the weights": change.numpy()}
        return found

    features, texts = map(list, zip(*_clips(), strict=True))
    cases = [
        Case(f"two steps with a batch of {count} clips", (features[:count], texts[:count]))
        for count in (2, 3)
    ]
    mistakes = {
        hint: partial(two_steps, partial(_training_step, fault=fault))
        for hint, fault in _STEP_FAULTS.items()
    }
    ours = partial(two_steps, _training_step)
    return compare(partial(two_steps, student), ours, cases, mistakes, Tolerance(1e-3, 1e-4))


def _interval(errors: Array, words: Array, speakers: Array) -> Interval:
    found = bootstrap.interval(errors, words, speakers)
    assert found, "the made-up results have enough speakers"
    return found


def _distance(found: Interval, other: Interval) -> float:
    """Return how far two intervals differ in width or centre, where 1 is what chance may do."""
    width = other[1] - other[0]
    in_width = abs(found[1] - found[0] - width) / _WIDTH_TOLERANCE
    in_centre = abs(sum(found) - sum(other)) / 2 / _CENTRE_TOLERANCE
    return max(in_width, in_centre) / width


def _require_near(
    result: Any, ours: Interval, mistakes: Mapping[str, Interval], description: str
) -> None:
    """Raise `MismatchError` unless an interval is ours, but for the chance in the resamples."""
    low, high = map(float, result)
    if _distance((low, high), ours) <= 1:
        return
    inset = 0.1 * (ours[1] - ours[0])
    known = {
        **mistakes,
        "Return fractions, and not per cent.": (100 * ours[0], 100 * ours[1]),
        "It is a little narrow. A 95% interval leaves how much outside at each end? And a speaker "
        "who is drawn twice counts twice.": (ours[0] + inset, ours[1] - inset),
    }
    hints = [hint for hint, interval in known.items() if _distance((low, high), interval) <= 2]
    if np.isclose(low, high):
        hints = ["All your resamples are alike. Are the speakers drawn with replacement?"]
    raise MismatchError(
        f"On {description}, your interval is {low:.3f} to {high:.3f}, "
        f"and ours is {ours[0]:.3f} to {ours[1]:.3f}.",
        *(f"Hint: {hint}" for hint in hints[:1]),
    )


def _usual_mistakes(errors: Array, words: Array, speakers: Array) -> dict[str, Interval]:
    return {
        "You resample utterances, but those of one speaker are not independent.": (
            _interval(errors, words, np.arange(len(words)))
        ),
        "You average the utterances' rates. A WER is a sum divided by a sum.": (
            _interval(errors / words, np.ones(len(words)), speakers)
        ),
    }


def _columns(table: pd.DataFrame) -> tuple[Array, Array, Array]:
    return table.errors.to_numpy(), table.words.to_numpy(), table.speaker.to_numpy(str)


@check.exercise
def bootstrap_interval(student: Function) -> str:
    for count in (40, 20):
        columns, description = _columns(_results({"a": count}, count)), f"{count} made-up speakers"
        result = call(student, Case(description, (*columns, _RESAMPLES, np.random.default_rng(1))))
        _require_near(result, _interval(*columns), _usual_mistakes(*columns), description)
    return "Tried on 2 test sets. The intervals are ours, but for the chance in the resamples."


@check.exercise
def paired_interval(student: Function) -> str:
    for count in (40, 20):
        before, words, speakers = _columns(_results({"a": count}, count))
        after = np.random.default_rng(count).binomial(before, 0.8)
        low, high = _interval(after - before, words, speakers)
        ends = [_interval(errors, words, speakers) for errors in (after, before)]
        middle, half = (low + high) / 2, np.hypot(*np.diff(ends)[:, 0]) / 2
        mistakes = {
            "The sign is wrong: fewer errors afterwards make a negative change.": (-high, -low),
            "Each system gets its own draw of speakers, so a hard speaker does not cancel out.": (
                middle - half,
                middle + half,
            ),
            "The interval of a difference is not made from the ends of two intervals.": (
                ends[0][0] - ends[1][1],
                ends[0][1] - ends[1][0],
            ),
        }
        description = f"{count} made-up speakers"
        arguments = before, after, words, speakers, _RESAMPLES, np.random.default_rng(1)
        _require_near(
            call(student, Case(description, arguments)), (low, high), mistakes, description
        )
    return "Tried on 2 test sets. The intervals are ours, but for the chance in the resamples."


@check.exercise
def report_by_group(student: Function) -> str:
    sizes = {"a": 30, "b": 20, "c": MIN_GROUPS - 1, "d": MIN_GROUPS}
    table = _results(sizes, seed=6)
    report = call(student, Case("four groups", (table, _RESAMPLES, np.random.default_rng(1))))
    columns = ["speakers", "words", "wer", "low", "high"]
    is_table = isinstance(report, pd.DataFrame) and set(columns) <= set(report.columns)
    if not is_table or sorted(map(str, report.index)) != list(sizes):
        raise MismatchError(
            f"Return a DataFrame indexed by group, with the columns {', '.join(columns)}."
        )

    for group, rows in table.groupby("group"):
        found, wer = report.loc[group], rows.errors.sum() / rows.words.sum()
        ours = {"speakers": sizes[group], "words": rows.words.sum(), "wer": wer}
        if problem := difference(found[list(ours)].to_dict(), ours, Tolerance()):
            is_mean = np.isclose(found.wer, (rows.errors / rows.words).mean())
            hint = "Hint: A WER is a sum divided by a sum, and not a mean of the utterances' rates."
            raise MismatchError(f"In group {group}, {problem}", hint if is_mean else "")
        if (sizes[group] < MIN_GROUPS) != pd.isna(found.low):
            raise MismatchError(
                f"Group {group} has {sizes[group]} speakers. An interval needs at least "
                f"{MIN_GROUPS}, and is `np.nan` only with fewer."
            )
        if sizes[group] > MIN_GROUPS:  # with the fewest, two bootstraps differ too much to compare
            counts = _columns(rows)
            interval, description = (found.low, found.high), f"group {group}"
            _require_near(interval, _interval(*counts), _usual_mistakes(*counts), description)
    return "Tried on four groups, one of them too small for an interval."
