import json

import pytest
from corpus_files import write

from asrcore.cli import main
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation.run import evaluate_systems

REFERENCES = "file,text\nanna/1.wav,one two\nben/1.wav,three four\n"


def score_hypotheses(corpus, path):
    return evaluate_systems(corpus, hypotheses=[path]).scores[0]


@pytest.fixture
def evaluate(tmp_path, capsys, monkeypatch):
    """`evaluate(files, *options)` returns the command's JSON lines and its standard error."""
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        write(tmp_path, {"set.csv": REFERENCES} | files)
        given = [f"--hypotheses={name}" for name in files if name != "set.csv"]
        main(["evaluate", "set.csv", *given, "--format", "json", *options])
        printed = capsys.readouterr()
        return list(map(json.loads, printed.out.splitlines())), printed.err

    return run


@pytest.mark.parametrize(
    "written",
    [
        "ben/1 three\nanna/1 one two\n",
        "three (ben/1)\none two (anna/1)\n",
        "anna/1|one two\nben/1|three\n",
        "File;Text;Hypothesis\r\nanna\\1.wav;wrong;One, two.\r\nben\\1.wav;wrong;Three\r\n",
        "file,text,predicted_text\nanna/1.wav,one two,one two\nben/1.wav,three four,three",
        "file,gold,transcription\nanna/1.wav,one two,one two\nben/1.wav,three four,three",
        "file,text,notes,seconds\nanna/1.wav,one two,a dog barks,1.5\nben/1.wav,three,,2",
        '{"audio_filepath": "../anna/1.wav", "text": "one two", "model": "m", "words": []}\n'
        '{"audio_filepath": "./ben/1.wav", "text": "three", "model": "m", "words": []}',
    ],
)
def test_hypotheses_in_any_form(evaluate, written):
    [found], _ = evaluate({"own.txt": written})
    assert (found["utterances"], found["wer"], found["deletions"]) == (2, 0.25, 1)


@pytest.mark.parametrize(
    ("heading", "written", "wer"),
    [
        ("asr_v2", "file,text,asr_v2\nanna/1.wav,one two,dog\nben/1.wav,three four,cat", 1),
        ("transcription", "file,text,transcription\nanna/1,one two,x\nben/1,three four,y", 1),
        ("out", "file,text,out\nanna/1,one too,one two\nben/1,three for,three", 0.25),
        ("out", "file,out\nanna/1,one two\nben/1,three", 0.25),
        ("hyp", "file,pred,hyp\nanna/1,a,one two\nben/1,b,three", 0.25),
    ],
)
def test_a_doubtful_column_is_refused_until_it_is_named(evaluate, heading, written, wer):
    rows, error = evaluate({"own.csv": written})
    assert not rows
    assert heading in error and "--columns hypothesis=" in error
    [found], _ = evaluate({"own.csv": written}, "--columns", f"hypothesis={heading}")
    assert found["wer"] == wer


def test_a_row_without_its_prediction_does_not_fall_back_on_the_reference(evaluate):
    written = '{"file": "anna/1", "text": "one two"}\n{"file": "ben/1", "pred_text": "three"}'
    rows, error = evaluate({"own.json": written})
    assert not rows and "row 1: has no text" in error


def test_a_line_without_its_id_is_named(evaluate):
    rows, error = evaluate({"own.trn": "one two (anna/1)\nthree\nfour (ben/1)"})
    assert not rows and "row 2: does not end with an id" in error


def test_every_file_is_scored_under_a_name_of_its_own(evaluate, tmp_path):
    files = {
        "a/own.txt": "anna/1 one two\nben/1 three",
        "b/own.txt": "anna/1 one",
        "c.csv": REFERENCES,
    }
    rows, _ = evaluate(files, "--save", "kept")
    assert {row["model"]: row["wer"] for row in rows} == {
        "a/own.txt": 0.25,
        "b/own.txt": 0.75,
        "c.csv": 0,
    }
    assert len(list(tmp_path.glob("kept/*/*.json.gz"))) == 3


def test_the_corpus_and_the_hypotheses_need_not_share_their_headings(evaluate):
    files = {"set.csv": REFERENCES.replace("file,text", "snd,said"), "own.csv": REFERENCES}
    [found], _ = evaluate(files, "--columns", "file=snd,text=said")
    assert found["wer"] == 0


def test_leaving_out_a_hypothesis_does_not_pay(tmp_path):
    write(tmp_path, {"set.csv": REFERENCES, "own.txt": "anna/1 one two\ncarl/1 five\n"})
    corpus, own = read_corpus(tmp_path / "set.csv"), tmp_path / "own.txt"
    scores = score_hypotheses(corpus, own)
    assert scores.summary["wer"] == 0.5
    assert ["ben/1" in scores.warnings[0], "carl/1" in scores.warnings[1]] == [True, True]
    own.write_text("1.wav one two\n")
    with pytest.raises(InputError, match="could be anna/1 or ben/1"):
        score_hypotheses(corpus, own)


def test_hypotheses_find_their_parts_of_a_long_file(tmp_path):
    table = "file,start,end,text\na.wav,9,10,z\na.wav,0,2,x\na.wav,2.5,4,y\n"
    table += "a.wav,4,9,ignore_time_segment_in_scoring"
    write(tmp_path, {"set.csv": table, "own.csv": "file,start,text\nA,2.504,y\nA,9,z\nA,4,la la"})
    scores = score_hypotheses(read_corpus(tmp_path / "set.csv"), tmp_path / "own.csv")
    assert list(scores.table.hypothesis) == ["z", "", "y"]
    [warning] = scores.warnings
    assert warning.endswith("count as deleted: 1 of these 3 utterances (a)")
