import json
import re
import shutil

import pytest
from conftest import EXAMPLES

from asrcore.store import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "clips"))
    shutil.copy("morning.flac", "speech.wav")
    shutil.copy("manifest.jsonl", "clips.jsonl")
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert "morning" in capsys.readouterr().out
    assert json.loads((tmp_path / "clips/my-gru/config.json").read_text())["run"]["finished"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
