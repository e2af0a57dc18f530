import json
import shutil
import subprocess
import sys

import pytest

from asrcore import store
from asrcore.cli import main
from asrcore.errors import InputError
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


def test_a_newer_format_is_refused(mine):
    config = json.loads((mine / store.CONFIG).read_text()) | {"format_version": 2}
    (mine / store.CONFIG).write_text(json.dumps(config))
    with pytest.raises(InputError, match="newer asrcore"):
        load_recogniser("mine")


def test_without_the_encoder_the_default_needs_none(monkeypatch):
    monkeypatch.setattr("asrcore.recognition.models.find_encoder", lambda: None)
    assert store.find_model(default_model()).recipe["features"]["kind"] != "whisper"


def test_listing_models_imports_no_torch():
    code = "import sys, asrcore.cli as c; c.main(['models']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
