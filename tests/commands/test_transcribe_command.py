import json
import os
import shutil
import sys
from types import ModuleType
from unittest.mock import Mock

import numpy as np
import pytest
from conftest import EXAMPLES

from asrcore.cli import main
from asrcore.corpora.examples import example_clips
from asrcore.errors import InputError
from asrcore.recognition import parallel
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import read_audio, wav_bytes

CLIP = str(EXAMPLES / "morning.flac")

pytestmark = pytest.mark.usefixtures("tiny_models")


def transcribe(capsys, *arguments):
    status = main(["transcribe", "--model", "tiny-gru", *map(str, arguments)])
    return status, *capsys.readouterr()


def test_a_bad_file_gets_one_line_and_the_others_go_on(tmp_path, capsys):
    (tmp_path / "notes.wav").write_text("not sound")
    status, out, err = transcribe(capsys, tmp_path / "notes.wav", CLIP, "--format", "json")
    record = json.loads(out)
    assert status == 1
    assert err.splitlines()[1:] == [
        f"asrcore: {tmp_path / 'notes.wav'}: not an audio file, or too damaged to read"
    ]
    assert (record["audio_filepath"], record["model"]) == (CLIP, "tiny-gru")
    assert record["text"] == load_recogniser("tiny-gru").transcribe(read_audio(CLIP)).text != ""


def test_silence_gives_no_words_and_says_so(tmp_path, capsys):
    (tmp_path / "quiet.wav").write_bytes(wav_bytes(np.zeros(16_000, np.float32)))
    status, out, err = transcribe(capsys, tmp_path / "quiet.wav")
    assert (status, out) == (0, "\n")
    assert "model tiny-gru" in err
    assert "no speech was heard" in err


def test_beam_options_reach_the_search(capsys):
    _, out, _ = transcribe(capsys, CLIP, "--format", "json", "--n-best", 3, "--words", "Delft")
    record = json.loads(out)
    scores = [reading["score"] for reading in record["alternatives"]]
    assert 1 <= len(scores) <= 3
    assert scores == sorted(scores, reverse=True)
    assert record["alternatives"][0]["text"] == record["text"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--beam-width", 0], "width"),
        (["--decoder", "greedy", "--words", "Delft"], "--decoder beam"),
        ([CLIP, "--format", "srt"], "--out"),
    ],
)
def test_options_that_cannot_work_are_refused(capsys, arguments, cause):
    status, out, err = transcribe(capsys, CLIP, *arguments)
    assert (status, out) == (1, "")
    assert cause in err


def test_out_writes_a_file_for_each_recording_and_replaces_none(tmp_path, capsys):
    copy = shutil.copy(CLIP, tmp_path / "copy.flac")
    arguments = (CLIP, copy, "--format", "vtt", "--out", tmp_path)
    assert transcribe(capsys, *arguments)[0] == 0
    assert (tmp_path / "copy.vtt").read_text() == (tmp_path / "morning.vtt").read_text()
    (tmp_path / "copy.vtt").write_text("corrected by hand")
    assert transcribe(capsys, *arguments)[0] == 1
    assert (tmp_path / "copy.vtt").read_text() == "corrected by hand"


@pytest.mark.parametrize(("command", "name"), [("download", "LibriSpeech"), ("phonemes", "Delft")])
def test_help_keeps_the_capitals_of_names(capsys, command, name):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert name in capsys.readouterr().out.split("\n\n")[1]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "WORKERS", 2)
    # A test of a page leaves app.py as the main module, which a new process would run.
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))


def test_a_worker_that_dies_is_an_error_and_not_a_wait(two_cores):
    with parallel.sharing_cores(3600), pytest.raises(InputError, match="died"):
        list(parallel.in_processes(os._exit, [1]))


@pytest.mark.parametrize("command", ["transcribe --model bigru", "phonemes"])
def test_sharing_a_long_recording_among_cores_changes_nothing(
    command, two_cores, tmp_path, monkeypatch, capsys
):
    clips = [clip.read().samples for clip in example_clips()]
    (tmp_path / "long.wav").write_bytes(wav_bytes(np.concatenate(clips * 2)))
    arguments = [*command.split(), str(tmp_path / "long.wav")]
    assert main(arguments) == 0
    alone = capsys.readouterr().out

    monkeypatch.setattr(parallel, "PROCESSES_FROM_SECONDS", 0)
    monkeypatch.setattr(parallel, "get_context", spy := Mock(wraps=parallel.get_context))
    assert main(arguments) == 0
    assert capsys.readouterr().out == alone != ""
    assert spy.called
