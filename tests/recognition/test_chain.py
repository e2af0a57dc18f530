"""The shipped Delft chain, through its commands and its page."""

import csv
import io
import json
import os
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from praatio import textgrid

from asrcore.cli import main
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation.delft.phoneme_errors import Reference, score_phonemes
from asrcore.evaluation.delft.pprnn_measures import precisions, wrong_places
from asrcore.language.alphabet import PHONES
from asrcore.language.error_rates import count_errors
from asrcore.recognition.chain import SMOOTHERS, Chain, Stage
from asrcore.recognition.delft.recnet import HmmSettings, load_recnet
from asrcore.sound.audio import SAMPLE_RATE, Recording, wav_bytes
from asrcore.store import ROOT, ModelFolder, find_model
from asrcore.studies import delft_phonemes

CORPUS = read_corpus(ROOT / "asrcore" / "examples")
EXAMPLE = CORPUS.utterances[0]
CLIP = str(EXAMPLE.audio)
PAGE = "pages/delft/phonemes.py"


@pytest.fixture
def phonemes(capsys):
    def run(*arguments, status=0):
        assert main(["phonemes", *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def reference():
    return Reference.of(EXAMPLE.read(), EXAMPLE.text).phonemes


def test_the_default_chain_hears_the_example_and_every_format_agrees(phonemes, reference, tmp_path):
    hypothesis = json.loads(phonemes(CLIP, "--format", "json").out)
    labels = [p["phoneme"] for p in hypothesis["phonemes"]]
    assert set(labels) <= set(PHONES)
    times = [0, *(p[edge] for p in hypothesis["phonemes"] for edge in ("start", "end"))]
    assert all(a <= b for a, b in pairwise([*times, hypothesis["duration"]]))
    assert all(0 <= p["confidence"] <= 1 <= p["error_indication"] for p in hypothesis["phonemes"])
    assert hypothesis["phonemes"][0]["starts_word"] is True

    stream, text = phonemes(CLIP).out.rstrip("\n").split("\t")
    assert (stream.replace("| ", "").split(), text) == (labels, hypothesis["text"])
    rows = list(csv.DictReader(io.StringIO(phonemes(CLIP, "--format", "csv").out)))
    joint = [p["joint_indication"] for p in hypothesis["phonemes"]]
    assert [float(row["joint_indication"]) for row in rows] == joint
    assert 0 <= min(joint) < max(joint) <= 1
    assert [row["phoneme"] for row in rows] == labels
    phonemes(CLIP, "--format", "textgrid", "--out", tmp_path)
    grid = textgrid.openTextgrid(str(tmp_path / "morning.TextGrid"), False)
    assert [entry.label for entry in grid.getTier("phones").entries] == labels
    assert " ".join(entry.label for entry in grid.getTier("words").entries) == text
    assert count_errors(reference, labels).rate < 0.3


def test_a_bad_file_is_named_and_silence_has_no_phonemes(phonemes, tmp_path):
    (quiet := tmp_path / "quiet.wav").write_bytes(wav_bytes(np.zeros(SAMPLE_RATE, np.float32)))
    printed = phonemes(tmp_path / "gone.wav", quiet, "--format", "json", status=1)
    assert "gone.wav" in printed.err
    assert json.loads(printed.out)["phonemes"] == []


@pytest.mark.parametrize(("option", "name"), [("--model", "pprnn"), ("--smoother", "recnet")])
def test_a_model_of_the_wrong_kind_is_refused(phonemes, option, name):
    assert f"{name}: not " in phonemes(CLIP, option, name, status=1).err


def test_the_hybrid_hears_at_most_150_ms_ahead():
    model, speech = load_recnet("recnet-tdnn"), EXAMPLE.read()
    whole = model.emit(speech).log_probs
    cut = model.emit(Recording(speech.samples[:SAMPLE_RATE])).log_probs
    settled = (np.arange(len(cut)) + 0.5) * model.hop + 0.15 <= 1
    assert cut[settled] == pytest.approx(whole[: settled.sum()], abs=1e-3)
    assert model.look_ahead == pytest.approx(0.15)


def test_a_heavier_self_loop_leaves_fewer_phonemes():
    model = load_recnet("recnet")
    emissions = model.emit(EXAMPLE.read())
    chains = [Chain(model, emissions, Stage("hmm"), HmmSettings(w)) for w in (0.1, 1, 1000)]
    few, fewer, fewest = (len(chain.runs) for chain in chains)
    assert few > fewer > fewest


def test_hmm_settings_of_format_1_have_one_state(tmp_path):
    saved = {"self_loop_weight": 0.3, "emission_weight": 1.4, "prior_weight": 0.5}
    (tmp_path / "hmm.json").write_text(json.dumps(saved))
    assert HmmSettings.of(ModelFolder(tmp_path)) == HmmSettings(0.3, 1.4, 0.5, states=1)
    (tmp_path / "hmm.json").write_text(json.dumps(saved | {"states": 1000}))
    with pytest.raises(InputError, match="damaged"):
        HmmSettings.of(ModelFolder(tmp_path))


@pytest.mark.skipif("ASRCORE_SAMPLE" not in os.environ, reason="ASRCORE_SAMPLE is not set")
def test_the_joint_indication_finds_errors_better_than_either_of_its_parts():
    model, wrong, suspicions = load_recnet("recnet"), [], []
    corpus = read_corpus(Path(os.environ["ASRCORE_SAMPLE"]) / "LibriSpeech", "dev")
    for utterance in corpus.utterances[::3]:
        recording = utterance.read()
        chain = Chain(model, model.emit(recording), Stage("hmm"))
        reference = Reference.of(recording, utterance.text).phonemes
        wrong.extend(wrong_places(reference, chain.phonemes))
        for phoneme in chain.transcript().phonemes:
            suspicions.append(
                (phoneme.joint_indication, -phoneme.confidence, phoneme.error_indication)
            )
    joint, *parts = (precisions(c, np.array(wrong)).mean() for c in np.transpose(suspicions))
    assert joint > max(parts) + 0.02


def test_every_stage_is_scored_and_the_hmm_removes_insertions():
    rows = {row["stage"]: row for row in score_phonemes(find_model("recnet"), CORPUS)}
    assert {"raw", *SMOOTHERS[1:], "hmm + rule", "elman-2 + rule", "hmm + search"} <= set(rows)
    for row in rows.values():
        assert row["correct"] + row["deletions"] + row["substitutions"] == pytest.approx(1)
        assert row["total"] == pytest.approx(1 - row["correct"] + row["insertions"])
    assert rows["hmm"]["insertions"] < rows["raw"]["insertions"] / 2


def test_the_tables_say_what_each_stage_removes():
    table = delft_phonemes.stage_frame(delft_phonemes.TALK).set_index("Stage")
    assert table["Errors removed"]["hmm"] == 53.3  # from 66.2% to 30.9%
    runs = [(0, 0, 0.55), (0, 3, 0.4), (2, 3, 0.38), (4, 3, 0.35)]
    elmans = [{"look_ahead": n, "steadiness": price, "total": total} for n, price, total in runs]
    for hmm, finding in (0.3, "does not catch"), (0.36, "catches"):
        causal, ahead = delft_phonemes.sweep_findings([{"total": 0.6}, {"total": hmm}, *elmans])
        assert "55.0% without steadiness, and 40.0% with it" in causal
        assert f"it {finding} the HMM: at best 35.0%, at 4 frames" in ahead


def test_the_command_says_that_the_rule_does_not_help(phonemes):
    assert "does not measurably help" in phonemes(CLIP, "--correct", "rule").err


def test_a_text_that_does_not_fit_is_still_a_reference():
    reference = Reference.of(Recording(np.zeros(800, np.float32)), "the cat sat")
    assert (reference.phonemes, reference.timed) == (
        ["DH", "AH", "K", "AE", "T", "S", "AE", "T"],
        None,
    )


def test_the_page_counts_the_errors_of_the_command(run_page, phonemes, reference):
    hypothesis = phonemes(CLIP, "--model", "recnet", "--smoother", "hmm").out.split("\t")[0]
    rate = count_errors(reference, hypothesis.replace("| ", "").split()).rate
    app = run_page(PAGE)

    def errors():
        return app.dataframe[0].value.set_index("Stage")["Total errors"]

    assert errors()["Viterbi"] == pytest.approx(100 * rate, abs=0.051)
    app.select_slider[0].set_value(1000.0).run()
    assert errors()["Viterbi"] > 100 * rate


def test_more_states_on_the_page_leave_fewer_insertions(run_page):
    app, insertions = run_page(PAGE, self_loop=0.01), []
    for states in 1, 3:
        app.radio("states").set_value(states).run()
        insertions.append(app.dataframe[0].value.set_index("Stage")["Insertions"]["Viterbi"])
    assert insertions[0] > insertions[1]


@pytest.mark.parametrize("tab", ["Transition matrix", "Confusion matrix", "Elman against the HMM"])
def test_each_tab_draws_its_figure(run_page, tab):
    assert len(run_page(PAGE, tab=tab).get("plotly_chart")) == 2


def test_the_page_in_a_browser_switches_to_ipa(visit):
    page = visit("phonemes")
    expect(page.locator(".js-plotly-plot").last).to_contain_text("vision  ZH")
    page.get_by_text("IPA", exact=True).click()
    expect(page.locator(".js-plotly-plot").last).to_contain_text("vision  ʒ")
    expect(page.locator(".textpoint", has_text="nasals")).to_be_visible()
