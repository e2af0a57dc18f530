"""asrcore without PocketSphinx, and with a torchaudio that does not fit its torch."""

import json
import os
import subprocess
import sys

import pytest
from conftest import EXAMPLES
from packaging.requirements import Requirement

from asrcore.cli import main
from asrcore.store import ROOT

CLIP = str(EXAMPLES / "morning.flac")
CORPUS = str(EXAMPLES / "manifest.jsonl")
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("pages/*/*.py"))

IMPORT_EVERYTHING = """
import importlib, pkgutil, asrcore
for module in pkgutil.walk_packages(asrcore.__path__, "asrcore."):
    importlib.import_module(module.name)
"""

RUN_COMMANDS = """
import json, sys
from asrcore.cli import main
print([main(command) for command in json.loads(sys.argv[1])])
"""

RUN_PAGES = """
import sys
from streamlit.testing.v1 import AppTest
for page in sys.argv[1:]:
    app = AppTest.from_file("app.py", default_timeout=90).switch_page(page).run()
    assert not app.exception, (page, app.exception)
    print(page, *(error.value for error in app.error))
"""


def run_with_broken(package, error, folder, script, *arguments):
    """Run a script in a new Python, in which importing `package` raises `error`."""
    (folder / f"{package}.py").write_text(f"raise {error}")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def no_pocketsphinx(monkeypatch):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)


def test_without_pocketsphinx_every_module_imports_and_transcripts_are_the_same(tmp_path, capsys):
    commands = [
        ["transcribe", CLIP, "--model", model, "--format", "json"]
        for model in ("conv-rnn", "recnet")
    ]
    script = IMPORT_EVERYTHING + RUN_COMMANDS
    done = run_with_broken("pocketsphinx", "ImportError", tmp_path, script, json.dumps(commands))
    assert [main(command) for command in commands] == [0, 0]
    assert done.stdout == capsys.readouterr().out + "[0, 0]\n"


def test_without_pocketsphinx_a_language_model_has_its_everyday_words(tmp_path, no_pocketsphinx):
    from asrcore.recognition.word_search.language_model import language_model

    assert main(["lm", CORPUS, "--out", str(tmp_path)]) == 0
    assert "website" in language_model(tmp_path).words


@pytest.mark.parametrize(
    "command",
    [
        ["align", CORPUS, "--out", "grids"],
        ["transcribe", CLIP, "--model", "pocketsphinx"],
        ["download", "pocketsphinx"],
    ],
    ids=lambda command: command[0],
)
def test_what_needs_pocketsphinx_says_how_to_get_it(
    command, no_pocketsphinx, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(command) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "pip install pocketsphinx" in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("python", "system", "machine", "has_wheel"),
    [
        ("3.11", "linux", "x86_64", True),
        ("3.13", "linux", "aarch64", True),
        ("3.13", "darwin", "arm64", True),
        ("3.11", "win32", "AMD64", True),
        ("3.13", "win32", "ARM64", False),
        ("3.12", "linux", "x86_64", False),
        ("3.14", "darwin", "arm64", False),
    ],
)
def test_pocketsphinx_is_required_only_where_it_has_wheels(python, system, machine, has_wheel):
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    [required] = [Requirement(line) for line in lines if line.startswith("pocketsphinx")]
    place = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    assert required.marker.evaluate(place) == has_wheel


def test_commands_explain_a_torchaudio_that_does_not_load(tmp_path):
    corpora = ["--train", CORPUS, "--valid", CORPUS]
    commands = [
        ["transcribe", CLIP, "--model", "bigru"],
        ["phonemes", CLIP],
        ["evaluate", CORPUS, "--model", "bigru"],
        ["train", "bigru", *corpora, "--out", str(tmp_path / "model")],
    ]
    error = "OSError('undefined symbol')"
    done = run_with_broken("torchaudio", error, tmp_path, RUN_COMMANDS, json.dumps(commands))
    assert done.stdout.endswith("[1, 1, 1, 1]\n")
    assert done.stderr.count("torchaudio does not load beside torch") == len(commands)


def test_pages_explain_a_torchaudio_that_does_not_load(tmp_path):
    done = run_with_broken("torchaudio", "OSError('undefined symbol')", tmp_path, RUN_PAGES, *PAGES)
    shown = dict(line.partition(" ")[::2] for line in done.stdout.splitlines())
    assert list(shown) == PAGES
    assert "torchaudio does not load beside torch" in shown["pages/lessons/mfccs.py"]
