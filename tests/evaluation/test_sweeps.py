"""Scoring with noise, other decoding options, another language, and several seeds."""

import json
from dataclasses import replace
from statistics import stdev

import numpy as np
import pytest
from conftest import EXAMPLES
from corpus_files import write
from planted import CORPUS, planted_run, planted_scores

from asrcore.cli import main
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation import leaderboard, report
from asrcore.evaluation.outcome import Evaluation
from asrcore.evaluation.recognise import closest_reading
from asrcore.evaluation.result import Result
from asrcore.evaluation.run import evaluate_systems
from asrcore.evaluation.scores import Scores
from asrcore.evaluation.seeds import experiment_of, merge_seeds
from asrcore.evaluation.settings import sweep, with_noise
from asrcore.evaluation.sweeps import curves_against
from asrcore.recognition.models import load_recogniser
from asrcore.recognition.neural import CtcRecogniser
from asrcore.recognition.results import Alternative, Transcript
from asrcore.sound.audio import read_audio
from asrcore.store import CONFIG, ModelFolder
from asrcore.studies.training_curves import read_curves, with_seeds_merged

CLIP = EXAMPLES / "morning.flac"


@pytest.fixture
def evaluate(tmp_path, capsys, monkeypatch):
    """`evaluate(options)` scores bigru on one clip, and returns the JSON lines and the passes."""
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    text = "the little boy will see his friends in the morning"
    write(tmp_path, {"set/t.csv": f"file,text\n{CLIP},{text}"})
    passes, emit = [], CtcRecogniser.emit

    def counted(self, recording, progress=None):
        passes.append(recording.duration > 2)  # the warm-up is shorter
        return emit(self, recording, progress)

    monkeypatch.setattr(CtcRecogniser, "emit", counted)

    def run(options):
        passes.clear()
        command = ["evaluate", str(tmp_path / "set"), "--model=bigru", "--format=json"]
        assert main([*command, *options.split()]) == 0
        return list(map(json.loads, capsys.readouterr().out.splitlines())), sum(passes)

    return run


def test_a_sweep_runs_the_network_once_for_each_sound(evaluate):
    rows, passes = evaluate(
        "--noise none --noise -10 --beam-width 1 --beam-width 8 "
        "--language-weight 0 --language-weight 15"
    )
    wer = {(r["noise"], r["beam_width"], r["language_weight"]): r["wer"] for r in rows}
    assert list(wer) == [(n, b, w) for n in (None, -10) for b in (1, 8) for w in (0, 15)]
    assert passes == 2
    assert wer[None, 8, 0] < min(wer[-10, 8, 0], wer[None, 8, 15])


def test_saving_and_resuming_keep_settings_apart_and_off_the_leaderboard(evaluate):
    own = load_recogniser("bigru").beam.width
    assert evaluate("--save")[1] == 1
    assert evaluate(f"--save --resume --beam-width {own}")[1] == 0  # which changes nothing
    first, passes = evaluate("--save --resume --noise 5 --noise -5 --noise none")
    assert passes == 2
    assert evaluate("--save --resume --beam-width 2")[1] == 1
    assert evaluate("--save --resume --words Delft")[1] == 1
    assert evaluate("--save --resume --words Leiden")[1] == 1
    again, passes = evaluate("--save --resume --noise 5 --noise -5 --noise none")
    assert ([row["wer"] for row in again], passes) == ([row["wer"] for row in first], 0)

    assert [scores.system.label for scores in leaderboard.boards()[0]["set"]] == ["bigru (beam)"]
    saved = leaderboard.sweeps()["set"]
    assert len(saved) == 6
    assert [list(curve) for curve in curves_against(saved, "noise").values()] == [[-5, 5, np.inf]]
    assert [list(curve) for curve in curves_against(saved, "beam_width").values()] == [[2, own]]


def test_each_decoder_of_a_sweep_takes_the_options_that_it_has(evaluate):
    rows, passes = evaluate("--decoder greedy --decoder beam --beam-width 4 --n-best 0 --n-best 5")
    found = [(row["decoder"], row["beam_width"], row["oracle_wer"] is not None) for row in rows]
    assert (found, passes) == ([("greedy", None, False), ("beam", 4, False), ("beam", 4, True)], 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"decoder": "greedy", "beam_width": [4, 8]}, "--decoder beam"),
        ({"beam_width": 0}, "width: must be from"),
        ({"noise": float("nan")}, "noise: must be from"),
        ({"decoder": "viterbi"}, "must be one of"),
        ({"noise": range(20), "beam_width": range(1, 20)}, "over the limit"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        sweep(**options)


def test_noise_has_the_stated_ratio():
    clean = read_audio(CLIP).samples
    noisy = with_noise(read_audio(CLIP), 10).samples
    speech = clean * (noisy @ clean) / (clean @ clean)
    assert 10 * np.log10(speech.var() / (noisy - speech).var()) == pytest.approx(10, abs=0.5)


def test_the_oracle_takes_the_closest_reading_of_each_passage():
    texts = {0: ["a x", "a b"], 5: ["c d", "y d"]}
    readings = [Alternative(t, start, start + 5, 0, 0, 0) for start in texts for t in texts[start]]
    assert closest_reading(Transcript("m", "beam", 10, (), readings), "A b, c d", "en") == "a b c d"


def test_the_language_sets_the_normaliser_and_is_saved(tmp_path):
    write(tmp_path, {"t.csv": "file,text\n1.wav,de 3 is in", "own.txt": "1 de three is in"})
    corpus, own = read_corpus(tmp_path / "t.csv"), [tmp_path / "own.txt"]
    [english] = evaluate_systems(corpus, hypotheses=own).scores
    [dutch] = evaluate_systems(corpus, hypotheses=own, language="nl-BE").scores
    assert (english.summary["wer"], dutch.summary["wer"]) == (0, 0.25)
    assert english.save(tmp_path) != dutch.save(tmp_path)
    assert Scores.load(dutch.save(tmp_path)).test_key == dutch.test_key != english.test_key
    with pytest.raises(InputError, match="same --language"):
        dutch.minus(english)


def test_transcribe_refuses_a_language_that_the_model_does_not_write(capsys):
    command = ["transcribe", str(CLIP), "--model=bigru", "--decoder=greedy", "--language"]
    assert (main([*command, "en-GB"]), main([*command, "nl"])) == (0, 1)
    assert "bigru writes en, not nl" in capsys.readouterr().err


def test_an_experiment_is_everything_but_the_seed(tmp_path):
    def experiment(name, training=None, **facts):
        recipe = {"task": {"kind": "ctc"}, "training": training or {}}
        run = {"finished": True, "fingerprint": "a", "seconds": len(name)} | facts
        config = json.dumps({"format_version": 2, "recipe": recipe, "run": run})
        return experiment_of(ModelFolder(write(tmp_path / name, {"config.json": config})))

    first, seed = experiment("first")
    assert (seed, experiment("second", {"seed": 2})) == (1, (first, 2))
    assert experiment("longer", {"seed": 2, "epochs": 9})[0] != first
    assert experiment("other-data", {"seed": 2}, fingerprint="b")[0] != first
    assert experiment("stopped", {"seed": 2}, finished=False) == ("", None)


def test_seeds_are_shown_as_one_with_mean_and_spread(tmp_path, monkeypatch):
    def run(model, text, seed, **changes):
        scores = planted_scores(model, text=text)
        return replace(scores, system=replace(scores.system, experiment="e", seed=seed, **changes))

    seeds = [run("b", "a b c", 2), run("a", "a", 1), run("c", "a b c d", 3)]
    others = [run("copy", "a", 1), run("b", "a", 2, changes=(("noise", "5 dB"),))]
    mean, *rest = merge_seeds([*seeds, *others])
    assert (mean.system.label, rest) == ("a, 3 seeds (greedy)", others)
    assert mean.summary["wer"] == pytest.approx(1 / 3)
    assert mean.wer_spread == pytest.approx(stdev([0.75, 0.25, 0]))

    evaluation = Evaluation(CORPUS, results=tuple(Result(scores, {}) for scores in seeds))
    assert "±38.2" in report.as_text(evaluation)
    assert list(evaluation.table.wer_mean) == pytest.approx([1 / 3] * 3)
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    for scores in seeds:
        scores.save(tmp_path / "scores")
    [row] = leaderboard.ranking(leaderboard.boards()[0]["set"], {}).to_dict("records")
    assert (row["Model"], round(row["Seed spread"], 1)) == ("a, 3 seeds", 38.2)


def test_training_curves_of_seeds_are_averaged(tmp_path):
    runs = []
    for name, seed, losses in (("a", 1, [8, 4]), ("b", 2, [12, 10, 7, 6]), ("c", 2, [1])):
        config = json.loads((planted_run(tmp_path / name, losses).folder.path / CONFIG).read_text())
        config["recipe"]["training"] = {"seed": seed}
        config["run"]["finished"] = name != "c"
        write(tmp_path / name, {CONFIG: json.dumps(config)})
        runs.append(read_curves(tmp_path / name))
    mean, unfinished = with_seeds_merged(runs)
    assert (mean.name, unfinished.name) == ("a, 2 seeds", "c")
    assert list(mean.series["valid", "loss"].value) == [9, 5]
    assert list(mean.series["valid", "loss"].spread) == pytest.approx([2**0.5] * 2)
