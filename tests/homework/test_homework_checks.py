"""Typical wrong answers fail with the right hint, and other right answers pass."""

import ast
import re
from functools import cache

import numpy as np
import pytest

from asrcore.homework.notebooks import SOURCES

# An exercise, a piece of its solution, what a student wrote instead, and a part of the verdict.
WRONG = {
    "mfccs": [
        ("split_into_frames", "length + 1, hop", "length, hop", "very last sample"),
        ("split_into_frames", "+ 1, hop", "+ 1, length", "Frames overlap"),
        ("split_into_frames", "np.arange(length)]", "np.arange(length)].T", "transposed"),
        ("split_into_frames", "length + 1, hop", "1, hop", "IndexError"),
        ("hann_window", "/ length", "/ (length - 1)", "symmetric"),
        ("hann_window", "0.5 - 0.5", "0.54 - 0.46", "Hamming"),
        ("hann_window", "return ", "", "returns nothing"),
        ("power_spectrum", " ** 2", "", "magnitude"),
        ("power_spectrum", "np.abs", "", "complex"),
        ("power_spectrum", "rfft", "fft", "mirrors"),
        ("power_spectrum", " * hann_window(frames.shape[1])", "", "not been windowed"),
        ("power_spectrum", "frames * hann", "frames.__imul__(1.1) / 1.1 * hann", "Work on a copy"),
        ("band_edges", "bands + 2", "bands + 1", "corners"),
        ("band_edges", "bands + 2", "bands", "need feet"),
        ("mel_filters", "falling))", "falling)).T", "transposed"),
        ("mel_filters", "falling))", "falling)) * 2 / (ends - starts)", "equal areas"),
        ("mel_filters", "LOWEST, HIGHEST", "0, 8000", "both ends"),
        ("mel_filters", "np.maximum(0, ", "(", "outside its feet"),
        ("dct_matrix", "np.where(j == 0, 1, 2)", "2", "coefficient 0"),
        ("dct_matrix", "(m + 0.5)", "m", "Mind the half"),
        ("mfccs", "np.log(", "np.log10(", "natural logarithm"),
        ("mfccs", " + 1e-10", "", "logarithm of 0"),
        ("fading_sum", "+ term\n", "+ (1 - decay) * term\n", "fading mean"),
        ("network_input", "normalise(", "np.log(", "not normalised"),
    ],
    "gru": [
        ("gates", "return (r, z)", "return (z, r)", "changed places"),
        ("gates", "] @ h", "].T @ h", "wrong way round"),
        ("gates", "@ x", "* x", "It stopped in `gates`"),
        ("candidate", "r * (w['U_h'] @ h + w['c_h'])", "w['U_h'] @ (r * h) + w['c_h']", "before"),
        ("candidate", "@ h + w['c_h'])", "@ h) + w['c_h']", "`c_h` is not where"),
        ("gru_step", "z * h + (1 - z) *", "(1 - z) * h + z *", "Some books"),
        ("gru_states", "states[-1]", "h0", "nothing is remembered"),
        ("gru_states", "states[1:]", "states", "Leave `h0`"),
        ("numerical_gradient", "(2 * epsilon)", "epsilon", "How far apart"),
        ("numerical_gradient", "f(point - nudge)) / (2 *", "f(point)) / (1 *", "one side"),
        ("deltas", " * (1 - new ** 2)", "", "slope of the tanh"),
        ("deltas", "(h - new)", "h", "appears twice"),
        ("deltas", "(h - new)", "(new - h)", "wrong sign"),
        ("deltas", " + w['c_h']", "", "What exactly"),
        ("state_gradient", "z * dh + ", "", "no matrix at all"),
        ("state_gradient", " + through_gates", "", "gates read"),
        ("state_gradient", "@ (r * delta_h)", "@ delta_h * r", "wrong side"),
        ("state_gradient", ".T", "", "transposed"),
        ("weight_gradients", "outer(r * delta_h", "outer(delta_h", "`U_h` stands"),
        ("weight_gradients", "outer(delta_z, h)", "outer(h, delta_z)", "'U_z'` is transposed"),
        ("weight_gradients", ", 'c_h': r * delta_h", "", "lacks the key `'c_h'`"),
        ("backpropagate", " + from_later", "", "Nothing flows"),
        ("backpropagate", "+= gradient", "= gradient", "share the weights"),
        ("backpropagate", "[h0, *gru_states(xs, h0, w)[:-1]]", "gru_states(xs, h0, w)", "before"),
    ],
    "ctc": [
        ("collapse", "groupby(path)", "groupby(filter(None, path))", "double letter"),
        ("probability_by_listing", "return sum(", "return max(", "best path alone"),
        ("probability_by_listing", "== target", "== tuple(target)", "never equal"),
        ("trellis_states", "labels[2:] != labels[:-2]", "labels[2:] != 0", "an equal one"),
        ("forward", "np.where(can_skip[2:]", "np.where(False", "never jump"),
        ("forward", "alpha[t - 1].copy()", "0 * alpha[0]", "stay in its state"),
        ("forward", ":2]", ":1]", "need not start"),
        ("forward", "+= alpha[t - 1, :-1]", "+= alpha[t - 1, :-1] * ~can_skip[1:]", "pass through"),
        ("forward", "return alpha", "return alpha.T", "transposed"),
        ("log_forward", "np.logaddexp", "np.maximum", "Viterbi"),
        ("log_forward", "return log_alpha", "return np.log(np.exp(log_alpha))", "too small"),
        ("ctc_loss", "-2:", "-1:", "need not end"),
        ("ctc_loss", "-np.log", "np.log", "wrong sign"),
        ("ctc_loss", "np.logaddexp.reduce", "np.sum", "multiplies"),
        ("extend", "(p_b + p_s) * step[0]", "p_b * step[0]", "A blank may follow"),
        ("extend", "+= p_b * step[k]", "+= (p_b + p_s) * step[k]", "Only some"),
        ("extend", "+= p_s * step[k]", "+= 0", "may go on"),
        ("extend", "+= p_b * step[k]", "+= 0", "never write a double"),
        ("extend", "+= (p_b + p_s) * step[k]", "= (p_b + p_s) * step[k]", "both count"),
        ("extend", " * language(longer)", "", "`language` is not used"),
        ("prefix_search", "-sum(item[1])", "-item[1][0]", "add up to most"),
        ("prefix_search", "beam.items()]", "beam.items()][::-1]", "best first"),
    ],
    "experiment": [
        ("word_errors", "+ (wanted != written)", "+ 2 * (wanted != written)", "one error"),
        ("word_errors", "d[:, 0], d[0, :] =", "_ =", "first column"),
        ("split_by_speaker", "table.speaker.isin(chosen)", "(table.words > 2)", "both sides"),
        ("split_by_speaker", "replace=False", "replace=True", "should have"),
        ("split_by_speaker", "random.choice", "np.random.default_rng(0).choice", "Every seed"),
        ("training_step", "optimiser.zero_grad()", "", "step before"),
        ("training_step", "optimiser.step()", "", "do not move"),
        ("training_step", "len(clip) for", "max(map(len, features)) for", "padding"),
        ("training_step", "zero_infinity=True", "reduction='sum'", "is a sum"),
        ("training_step", "frames = ", "network.train(); frames = ", "evaluation mode"),
        ("training_step", ".item()", "", "as a float"),
        ("bootstrap_interval", "unique(speakers", "unique(range(len(words))", "not independent"),
        ("bootstrap_interval", "0.025, 0.975", "0.05, 0.95", "a little narrow"),
        ("bootstrap_interval", "quantile(rates", "quantile(100 * rates", "per cent"),
        ("bootstrap_interval", "drawn = ", "drawn = [np.arange(len(names))] or ", "replacement"),
        ("paired_interval", "after - before", "before - after", "sign is wrong"),
        ("report_by_group", ">= 5", ">= 1", "at least 5"),
        (
            "report_by_group",
            "rows.errors.sum() / words",
            "(rows.errors / rows.words).mean()",
            "sum",
        ),
    ],
}


@cache
def definitions(homework):
    """Return a solved notebook's imports, functions and constants, without running its cells."""
    body = ast.parse((SOURCES / f"{homework}.py").read_text("utf-8")).body
    is_constant = re.compile(r"[A-Z][\w, ]* = ").match
    kinds = ast.Import | ast.ImportFrom | ast.FunctionDef
    return [n for n in body if isinstance(n, kinds) or is_constant(ast.unparse(n))]


def solved(homework):
    names = {}
    exec(compile(ast.Module(definitions(homework), []), homework, "exec"), names)
    return names


@pytest.mark.parametrize(
    ("homework", "exercise", "right", "wrong", "expected"),
    [(homework, *row) for homework, rows in WRONG.items() for row in rows],
)
def test_a_wrong_answer_gets_its_hint(homework, exercise, right, wrong, expected):
    names = solved(homework)
    [node] = [n for n in definitions(homework) if getattr(n, "name", "") == exercise]
    assert right in ast.unparse(node)
    exec(ast.unparse(node).replace(right, wrong), names)
    verdict = names["check"](names[exercise])
    assert verdict.state == "differs"
    assert expected in repr(verdict)
    assert not names["check"].passed(names[exercise])


@pytest.mark.parametrize("homework", WRONG)
def test_every_exercise_has_a_wrong_answer_here(homework):
    assert {row[0] for row in WRONG[homework]} == set(solved(homework)["check"].names)


def test_single_precision_and_plain_lists_are_right_too():
    names = solved("mfccs")
    for exercise in names["check"].names:

        def rounded(*arguments, solution=names[exercise]):
            narrow = [a.astype("f4") if isinstance(a, np.ndarray) else a for a in arguments]
            return solution(*narrow).astype("f4").tolist()

        rounded.__name__ = exercise
        assert names["check"](rounded), names["check"](rounded)


@pytest.mark.parametrize("exercise", ["bootstrap_interval", "paired_interval", "report_by_group"])
def test_a_right_bootstrap_passes_whatever_it_draws(exercise):
    names = solved("experiment")
    for seed in range(10):

        def reseeded(*arguments, seed=seed):
            return names[exercise](*arguments[:-1], np.random.default_rng(seed))

        reseeded.__name__ = exercise
        assert names["check"](reseeded), names["check"](reseeded)


def test_two_separate_intervals_are_no_paired_one():
    names = solved("experiment")

    def paired_interval(before, after, *rest):
        old, new = (names["bootstrap_interval"](errors, *rest) for errors in (before, after))
        return new[0] - old[1], new[1] - old[0]

    assert "ends of two intervals" in repr(names["check"](paired_interval))


def test_a_verdict_names_the_unwritten_helper_and_escapes_a_students_text():
    names = solved("gru")
    exec("def gates(x, h, w): raise NotImplementedError", names)
    verdict = names["check"](names["gru_step"])
    assert verdict.state == "unwritten" and "needs `gates`" in repr(verdict)

    exec("def gates(x, h, w): raise ValueError('<img src=x>')", names)
    assert "&lt;img" in names["check"](names["gru_step"])._repr_html_()
    exec("def gates(x): pass", names)
    assert "Keep the arguments" in repr(names["check"](names["gates"]))
    assert "the function itself" in repr(names["check"](np.zeros(3)))
