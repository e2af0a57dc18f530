"""The warning that a model has trained on the test set."""

from pathlib import Path

import pytest
from corpus_files import sound, write
from parrot import Parrot, parrot_folder

from asrcore.corpora.corpus import Corpus, Utterance, training_keys
from asrcore.corpora.layouts import read_corpus
from asrcore.evaluation.overlap import training_overlap
from asrcore.evaluation.run import evaluate
from asrcore.store import SHIPPED, ModelFolder


def named(*paths):
    return Corpus("set", [Utterance(path.rpartition(".")[0], Path(path), "") for path in paths])


@pytest.mark.parametrize(
    ("path", "is_known"),
    [
        ("cmu_us_slt_arctic/wav/arctic_a0001.wav", True),
        ("slt/arctic_a0001.flac", True),
        ("cmu_us_awb_arctic/wav/arctic_a0001.wav", False),
        ("cv-valid-train/sample-000001.mp3", True),
        ("cv-valid-test/sample-000001.mp3", False),
        ("clips/sample-000001.mp3", False),
        ("converted/116-288045-0000.wav", True),
        ("an251-fash-b.sph", True),
        ("1.wav", False),
    ],
)
def test_a_shipped_model_knows_public_corpora_in_their_published_layouts(path, is_known):
    certain, possible = training_overlap(ModelFolder(SHIPPED / "bigru"), named(path))
    assert (bool(certain), possible) == (is_known, set())


def test_a_list_of_ids_raises_no_alarm_for_numbered_files(tmp_path):
    ids = ["1", "clips/clip_02", "river", "../LibriSpeech/19/198/19-198-0001@6.18"]
    folder = ModelFolder(parrot_folder(tmp_path / "old", ids))
    corpus = named("1.wav", "clips/clip_02.wav", "river.wav", "19-198-0001.flac")
    assert training_overlap(folder, corpus) == ({"19-198-0001"}, {"river"})


def test_a_new_model_knows_its_speech_under_any_name(tmp_path):
    talk, other = sound(1), sound(1, levels=[0.2])
    write(tmp_path / "a", {"t.csv": "file,start,end,text\nriver.wav,0,0.5,x", "river.wav": talk})
    keys = training_keys(read_corpus(tmp_path / "a").utterances[0])
    model = str(parrot_folder(tmp_path / "new", keys))
    table = "file,start,end,text\ncopy.wav,0.2,0.5,y\ncopy.wav,0.5,1,y\nriver.wav,0,0.5,x"
    write(tmp_path / "b", {"t.csv": table, "copy.wav": talk, "river.wav": other})
    [warning] = evaluate(model, read_corpus(tmp_path / "b"), load=Parrot).scores[0].warnings
    assert warning.startswith("new trained on") and warning.endswith("3 utterances (copy@0.2)")
