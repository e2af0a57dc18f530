import errno
import json
import shutil
import subprocess
import sys

import pytest
from conftest import EXAMPLES

from asrcore import store
from asrcore.cli import main
from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.recognition.models import default_model, load_recogniser, recogniser_names


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    return shutil.copytree(store.SHIPPED / "bigru", tmp_path / "models" / "mine")


def test_a_users_model_is_listed_and_loads_like_a_shipped_one(mine, capsys):
    assert load_recogniser("mine").name == "mine"
    assert main(["models", "--format", "json"]) == 0
    rows = {row["model"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    assert rows["mine"]["parameters"] == rows["bigru"]["parameters"] > 1_000_000


@pytest.mark.parametrize("file", [store.CONFIG, store.WEIGHTS])
@pytest.mark.parametrize("content", [b"", b"[1]", b'{"format_version": 1}'])
def test_a_damaged_folder_is_named_and_the_others_still_work(mine, file, content):
    (mine / file).write_bytes(content)
    with pytest.raises(InputError, match=f"mine: {file} is missing or damaged"):
        load_recogniser("mine")
    assert "bigru" in recogniser_names()
    assert main(["models"]) == 0


DAMAGE = {
    store.WEIGHTS: lambda file: file.write_bytes(file.read_bytes()[:-1]),
    store.CONFIG: lambda file: file.unlink(),
    store.HISTORY: lambda file: file.write_bytes(bytes(100)),
    "decoder.json": lambda file: file.write_bytes(file.read_bytes()[:20]),
}


@pytest.mark.parametrize("file", DAMAGE)
def test_the_list_of_models_names_the_damaged_file(mine, file, capsys):
    DAMAGE[file](mine / file)
    assert main(["models", "--format", "json"]) == 0
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    damaged = [row["status"] for row in rows if "damaged" in row["status"]]
    assert damaged == [f"{mine}: {file} is missing or damaged"]
    assert ("mine" in recogniser_names()) == (file == store.HISTORY)


def test_a_damaged_model_is_named_on_a_page_that_still_works_and_by_the_command(
    mine, run_page, capsys
):
    DAMAGE["decoder.json"](mine / "decoder.json")
    page = run_page("pages/listen/transcribe.py", model="gru")
    assert page.get("plotly_chart") and not page.error
    (warning,) = page.sidebar.warning
    assert warning.value.replace("\\", "") == "Model mine: decoder.json is missing or damaged"
    assert main(["transcribe", str(EXAMPLES / "morning.flac")]) == 0
    assert f"{mine}: decoder.json is missing or damaged" in capsys.readouterr().err
    assert main(["evaluate", str(EXAMPLES / "manifest.jsonl")]) == 0
    assert f"{mine}: decoder.json is missing or damaged" in capsys.readouterr().err


@pytest.mark.parametrize("host", [True, False])
def test_only_the_host_is_told_where_a_damaged_model_lies(mine, run_page, host):
    config = json.loads((mine / store.CONFIG).read_text()) | {"run": []}
    (mine / store.CONFIG).write_text(json.dumps(config))
    page = run_page("pages/experiments/training.py", host=host)
    place = mine if host else mine.relative_to(store.home())
    told = [warning.value.replace("\\", "") for warning in page.warning]
    assert f"{place}: config.json is missing or damaged" in told
    assert host or str(store.home()) not in "".join(told)


def test_a_full_disk_leaves_the_old_file_whole_and_names_it(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_whole(path := tmp_path / "checkpoint", b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"No space.*checkpoint'"):
        write_whole(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_newer_format_is_refused(mine):
    config = json.loads((mine / store.CONFIG).read_text()) | {
        "format_version": store.FORMAT_VERSION + 1
    }
    (mine / store.CONFIG).write_text(json.dumps(config))
    with pytest.raises(InputError, match="newer asrcore"):
        load_recogniser("mine")


def test_without_the_encoder_the_default_needs_none(monkeypatch):
    monkeypatch.setattr("asrcore.pretrained.WhisperWeights.find", lambda self: None)
    assert store.find_model(default_model()).recipe["features"]["kind"] != "whisper"


def test_listing_models_imports_no_torch():
    code = "import sys, asrcore.cli as c; c.main(['models']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
