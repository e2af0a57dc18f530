import json
import re
import shutil

import pytest
from conftest import EXAMPLES

import write_manual
from asrcore.store import ROOT
from asrcore.studies import works
from manual.documents import BLOCK, TABLES

PAGES = write_manual.PAGES


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "clips"))
    shutil.copy("morning.flac", "speech.wav")
    shutil.copy("manifest.jsonl", "clips.jsonl")
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert "morning" in capsys.readouterr().out
    assert json.loads((tmp_path / "clips/my-gru/config.json").read_text())["run"]["finished"]


def test_the_generator_writes_the_committed_manual_from_empty_tables(tmp_path):
    """If this fails, run `python scripts/write_manual.py`."""
    committed = {tmp_path / page.name: page.read_text("utf-8") for page in PAGES}
    for copy, text in committed.items():
        copy.write_text(BLOCK.sub(r"<!-- scores: \1 -->\n<!-- /scores -->", text), "utf-8")
    write_manual.main(list(committed))
    for copy, text in committed.items():
        assert copy.read_text("utf-8") == text, copy.name
    assert sorted(BLOCK.findall("".join(committed.values()))) == sorted(TABLES)


def test_the_manual_cites_the_works_as_the_pages_do():
    guide = " ".join((ROOT / "docs" / "teaching.md").read_text("utf-8").split())
    for citation in works.PAPER, works.TALK:
        assert citation.partition("” is ")[2] in guide


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
