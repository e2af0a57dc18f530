"""Running models over a corpus: shared utterances, stopping, resuming."""

from pathlib import Path

import numpy as np
import pytest
from corpus_files import sound, write
from parrot import Parrot, parrot_folder
from safetensors.numpy import save_file

from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation import systems
from asrcore.evaluation.run import evaluate, evaluate_systems

TABLE = "file,text\n" + "".join(f"{number}.wav,beam\n" for number in range(4))


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "set", {"t.csv": TABLE} | {f"{n}.wav": sound(2.1) for n in range(4)})


@pytest.fixture
def model(tmp_path):
    return str(parrot_folder(tmp_path / "parrot"))


def test_all_systems_share_their_utterances(folder, model, tmp_path):
    write(tmp_path, {"set/1.wav": b"damaged", "own.txt": "0 beam\n1 wrong\n3 beam"})
    (folder / "2.wav").unlink()
    done = evaluate_systems(
        read_corpus(folder), [model, "no-such-model"], [tmp_path / "own.txt"], load=Parrot
    )
    assert [(list(s.table.id), s.summary["wer"]) for s in done.scores] == [(["0", "3"], 0)] * 2
    assert done.scores[0].test_key == done.scores[1].test_key
    assert not done.scores[0].warnings  # the row that it lacks no longer matters
    assert (done.corpus.account.found, len(done.unreadable)) == (4, 2)
    assert "no-such-model" in done.failures[0]


def test_a_recording_that_is_cut_off_is_scored_with_a_warning(folder, model):
    write(folder, {"2.wav": sound(4)[:-50_000]})
    [warning] = evaluate(model, read_corpus(folder), load=Parrot).scores[0].warnings
    assert warning.startswith("cut off") and warning.endswith("1 of these 4 utterances (2)")


def test_a_system_is_added_without_running_the_others_again(folder, model, tmp_path):
    corpus, parrot = read_corpus(folder), Parrot(model)
    first = evaluate_systems(corpus, [model], load=lambda _: parrot)
    both = evaluate_systems(corpus, hypotheses=[folder / "t.csv"], earlier=first)
    assert [s.system.label for s in both.scores] == ["parrot (beam)", "t.csv"]
    assert (parrot.passes, len(first.scores)) == (4, 1)


def test_models_in_folders_of_one_name_stay_apart(folder, tmp_path):
    models = [str(parrot_folder(tmp_path / run / "model")) for run in "ab"]
    done = evaluate_systems(read_corpus(folder), models, load=Parrot)
    assert [s.system.model for s in done.scores] == ["a/model", "b/model"]


def test_progress_can_stop_a_run_which_then_resumes(folder, model, tmp_path):
    def stop(name, done, total):
        if (name, done, total) == ("parrot", 3, 4):
            raise KeyboardInterrupt

    corpus, parrot = read_corpus(folder), Parrot(model)
    options = {"load": lambda _: parrot, "journals": tmp_path, "resume": True}
    with pytest.raises(KeyboardInterrupt):
        evaluate_systems(corpus, [model], progress=stop, **options)
    assert parrot.passes == 3
    assert len(evaluate_systems(corpus, [model], **options).scores[0].table) == parrot.passes == 4


def test_resuming_repeats_just_what_has_changed(folder, model, tmp_path, monkeypatch):
    journal = tmp_path / "kept/set/parrot.beam.jsonl"

    def passes():
        parrot, kept = Parrot(model), {"journals": tmp_path / "kept", "resume": True}
        done = evaluate(model, read_corpus(folder), parrot.decoders, load=lambda _: parrot, **kept)
        assert [list(s.table.hypothesis) for s in done.scores] == [["beam"] * 4, ["greedy"] * 4]
        assert len(journal.read_text().splitlines()) == 4
        return parrot.passes

    assert (passes(), passes()) == (4, 0)  # one pass serves both decoders
    journal.write_bytes(journal.read_bytes()[:-20])
    assert passes() == 1
    [given] = evaluate_systems(read_corpus(folder), hypotheses=[journal]).scores
    assert list(given.table.hypothesis) == ["beam"] * 4
    write(folder, {"0.wav": sound(2.1, levels=[0.2]), "t.csv": TABLE.replace("1.wav,", "1.wav,a ")})
    assert passes() == 2
    save_file({"bias": np.ones(1)}, Path(model) / "weights.safetensors")
    assert passes() == 4
    monkeypatch.setattr(systems, "code_fingerprint", lambda modules, decoder: "changed")
    assert passes() == 4


def test_a_second_run_cannot_double_the_journal(folder, model, tmp_path):
    corpus, kept = read_corpus(folder), {"journals": tmp_path / "kept", "load": Parrot}

    def second_run(done):
        with pytest.raises(InputError, match="another run is writing it"):
            evaluate(model, corpus, **kept)

    evaluate(model, corpus, progress=second_run, **kept)
    evaluate(model, corpus, **kept)
    assert len((tmp_path / "kept/set/parrot.beam.jsonl").read_text().splitlines()) == 4
