"""What every command does about its output, its threads and its garbage."""

import errno
import gc
import io
import os
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest
from conftest import EXAMPLES

from asrcore import cli, cores
from asrcore.commands import each_file, evaluate, models

CLIP = EXAMPLES / "morning.flac"


@pytest.mark.parametrize(
    "command",
    [["--help"], ["models"], ["transcribe", CLIP, "--model", "srnn", "--decoder", "greedy"]],
    ids=lambda command: command[0],
)
def test_a_closed_pipe_is_silent(command):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "asrcore", *command], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert done.stderr in (b"", b"model srnn, greedy decoder\n")
    assert done.returncode in (0, 141)


def test_a_closed_pipe_is_silent_on_windows(monkeypatch, capsys):
    monkeypatch.setattr(models, "run", Mock(side_effect=OSError(errno.EINVAL, "Invalid argument")))
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert cli.main(["models"]) == 141
    assert not capsys.readouterr().err


def test_redirected_output_on_windows_is_utf8_with_single_line_ends(tmp_path, monkeypatch):
    clip = shutil.copy(CLIP, tmp_path / "Łukasz.flac")
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n"))
    options = ["--model", "srnn", "--decoder", "greedy", "--format", "csv"]
    assert cli.main(["transcribe", str(clip), *options]) == 0
    written = sys.stdout.buffer.getvalue()
    assert "Łukasz.flac".encode() in written
    assert written.count(b"\r") == written.count(b"\r\n") == written.count(b"\n") > 2


def test_a_command_runs_exit_handlers_but_skips_the_teardown():
    code = """
import atexit, sys
from asrcore import cli

class Noisy:
    def __del__(self):
        print("teardown")

def command(argv):
    atexit.register(print, "handler")
    return 3

noisy, cli.run_command = Noisy(), command
sys.exit(cli.main())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (3, "handler\n", "")


def test_garbage_is_collected_as_usual_while_commands_work(monkeypatch):
    usual, seen = (True, gc.get_threshold()), []

    def work(*_):
        seen.append((gc.isenabled(), gc.get_threshold()))
        return SimpleNamespace(text="", words=())

    monkeypatch.setattr(each_file, "_with_progress", work)
    monkeypatch.setattr(evaluate, "run", lambda args: not work())
    assert cli.main(["transcribe", str(CLIP), "--model", "srnn"]) == 0
    assert cli.main(["evaluate", str(EXAMPLES)]) == 0
    assert seen == [usual, usual]
    assert gc.get_freeze_count() == 0


@pytest.mark.parametrize("command", ["transcribe", "phonemes", "evaluate"])
def test_recognition_spares_a_core_before_any_library_starts_its_threads(command):
    code = f"""
import os, sys
from asrcore import cli
threads = lambda: os.environ["OMP_NUM_THREADS"]
cli.build_parser = lambda name: sys.exit(threads() + " " + str("numpy" in sys.modules))
cli.main(["{command}"])
"""
    unset = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=unset)
    assert done.stderr.split() == [str(cores.THREADS), "False"]


@pytest.mark.parametrize(
    ("physical", "allowed", "setting", "threads_and_workers"),
    [(2, 2, "", (1, 2)), (16, 2, "", (1, 2)), (8, 16, "", (4, 4)), (2, 2, "1", (1, 1))],
)
def test_threads_leave_a_core_and_workers_take_all_that_are_allowed(
    physical, allowed, setting, threads_and_workers, monkeypatch
):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: physical)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: range(allowed), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    found = runpy.run_path(cores.__file__)
    assert (found["THREADS"], found["WORKERS"]) == threads_and_workers
