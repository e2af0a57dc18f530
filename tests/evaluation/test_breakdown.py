"""Errors by group, and the test of the gaps between groups."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from asrcore.cli import main
from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.errors import InputError
from asrcore.evaluation.gaps import holm, significantly_worse, two_sided_p
from asrcore.evaluation.groups import NO_VALUE, group_utterances
from asrcore.evaluation.outcome import Evaluation
from asrcore.evaluation.result import Result
from asrcore.evaluation.scores import Output, Scores, System

TEN_WORDS = "cat dog sun map red box hat pen cup toy"


def with_errors(count):
    return " ".join(TEN_WORDS.split()[count:])


def evaluation_of(rows):
    """Each row is a speaker, a value of the column "accent", and its errors in ten words."""
    utterances, outputs = [], {}
    for number, (speaker, accent, errors) in enumerate(rows):
        fields = {"accent": accent, "speaker": speaker, "snr": f"{number / 7:.2f}"}
        utterances.append(Utterance(str(number), Path(), TEN_WORDS, speaker, fields=fields))
        outputs[str(number)] = Output(str(number), with_errors(errors), duration=1 + number)
    corpus = Corpus("set", utterances)
    scores = Scores.of(System("m", "greedy", "scratch"), corpus, outputs)
    return Evaluation(corpus, results=(Result(scores, {}),))


def groups_by(column, rows):
    return {group.name: group for group in evaluation_of(rows).breakdowns(column)[0].groups}


def test_p_values_agree_with_the_table_of_students_t():
    t, degrees = np.array([12.706, -2.776, 3.169, 3.646, 0]), np.array([1, 4, 10, 30, 7])
    assert two_sided_p(t, degrees) == pytest.approx([0.05, 0.05, 0.01, 0.001, 1], rel=2e-3)


def test_holm_stops_at_the_first_test_that_fails():
    assert list(holm(np.array([0.04, 0.012, 0.03, 0.016]))) == [False, True, False, True]


@pytest.mark.parametrize("sizes", [(5, 5), (5, 60), (6, 6, 8, 8, 12, 12, 20, 30)])
def test_chance_gaps_are_seldom_significant_and_large_ones_often(sizes):
    random = np.random.default_rng(0)
    speaker = np.arange(sum(sizes)).repeat(10)
    group, words = np.arange(len(sizes)).repeat(sizes)[speaker], np.full(len(speaker), 12.0)

    def share_with_a_gap(handicap):
        found = []
        for _ in range(300):
            rates = random.beta(6, 24, sum(sizes))[speaker] + handicap * (group == 0)
            errors = random.binomial(12, rates.clip(max=1)).astype(float)
            found.append(significantly_worse(group, speaker, errors, words).any())
        return np.mean(found)

    assert share_with_a_gap(0) <= 0.07
    assert share_with_a_gap(0.3) >= 0.8


def test_many_utterances_of_few_speakers_prove_nothing():
    rows = [
        (f"{accent}{n % 2}", accent, e) for accent, e in (("a", 1), ("b", 6)) for n in range(50)
    ]
    groups = groups_by("accent", rows)
    assert [group.not_compared for group in groups.values()] == ["too few speakers to tell"] * 2
    assert groups["b"].significant is None
    assert groups_by("speaker", rows)["b0"].worse_than == ("a0", "a1")  # about these very people


def test_one_bad_speaker_does_not_make_a_gap():
    rows = [(f"{a}{n}", a, 9 if (a, n) == ("b", 0) else 1) for a in "ab" for n in range(6)] * 30
    assert groups_by("accent", rows)["b"].significant is False


def test_a_gap_within_speakers_is_seen_through_their_differences():
    rows = [(str(n), a, n + extra) for n in range(8) for a, extra in (("a", 0), ("b", 1))] * 20
    assert groups_by("accent", rows)["b"].worse_than == ("a",)


def test_groups_ignore_case_and_keep_rows_without_a_value():
    groups = groups_by("Accent", [("", accent, 1) for accent in ("us", "US ", "us", "", " ", "in")])
    sizes = {name: len(group.scores.table) for name, group in groups.items()}
    assert sizes == {"in": 1, "us": 3, NO_VALUE: 2}


def test_lengths_and_measurements_are_cut_into_quarters():
    rows = [("anna", "", 1)] * 40
    groups = groups_by("length", rows)
    assert list(groups) == ["up to 10 s", "10 to 20 s", "20 to 30 s", "over 30 s"]
    assert [group.significant for group in groups.values()] == [False] * 4
    assert [len(group.scores.table) for group in groups_by("snr", rows).values()] == [10] * 4
    assert list(groups_by("length", rows[:1])) == ["up to 1 s"]


def test_filters_narrow_every_figure():
    evaluation = evaluation_of([("x", "a", 1), ("x", "b", 3), ("y", "b", 5)])
    assert evaluation.where({"accent": "b"}).scores[0].summary["wer"] == 0.4
    assert evaluation.where({"accent": "b", "speaker": ["x"]}).scores[0].summary["wer"] == 0.3
    with pytest.raises(InputError, match="no utterance"):
        evaluation.where({"accent": "a", "speaker": "y"})


@pytest.fixture
def evaluate(tmp_path, capsys):
    rows = [(f"{a}{n}", a, e + n % 2) for a, e in (("us", 0), ("=in", 5)) for n in range(8)]
    rows.append(("z", "", 2))
    lines = [f"{speaker}.wav,{TEN_WORDS},{speaker},{accent}" for speaker, accent, _ in rows]
    (tmp_path / "set.csv").write_text("\n".join(["file,text,speaker,Accents", *lines]))
    lines = [f"{speaker}.wav,{with_errors(errors)}" for speaker, _, errors in rows]
    (tmp_path / "own.csv").write_text("\n".join(["file,hypothesis", *lines]))

    def run(*options):
        main(["evaluate", str(tmp_path / "set.csv"), f"--hypotheses={tmp_path}/own.csv", *options])
        return capsys.readouterr()

    return run


def test_the_command_prints_a_line_for_the_whole_and_for_each_group(evaluate):
    printed = evaluate("--by", "accent", "--format", "json").out
    rows = {row["group"]: row for row in map(json.loads, printed.splitlines())}
    assert list(rows) == [None, "=in", "us", NO_VALUE]
    assert (rows["=in"]["wer"], rows["=in"]["worse_than"]) == (0.55, ["us"])
    assert rows["us"]["wer_interval"][0] < 0.05 < rows["us"]["wer_interval"][1]
    assert sum(row["words"] for row in rows.values()) == 2 * rows[None]["words"]
    assert {rows[None][key] for key in ("noise", "beam_width", "language_weight")} == {None}

    text = evaluate("--by", "accent", "--by", "length").out
    assert "=in has a significantly higher WER than us." in text
    assert "Too few speakers to tell: (no value)." in text
    assert "up to 10 words" in text
    table = csv.DictReader(io.StringIO(evaluate("--by", "accent", "--format", "csv").out))
    assert [row["better_than"] for row in table] == ["", "", "'=in", ""]


def test_an_unknown_column_is_answered_with_the_known_ones(evaluate):
    printed = evaluate("--by", "dialect")
    assert not printed.out
    assert printed.err.endswith("has no column 'dialect'; it has speaker, accents, length\n")


def test_ages_in_years_are_cut_into_quarters_but_numbered_speakers_are_not():
    fields = [{"age": str(20 + n), "speaker": str(n)} for n in range(40)]
    utterances = [Utterance(str(n), Path("a.wav"), "a", fields=f) for n, f in enumerate(fields)]
    groups = [group_utterances(Corpus("c", utterances), name, []) for name in ("age", "speaker")]
    assert [group.nunique() for group in groups] == [4, 40]
