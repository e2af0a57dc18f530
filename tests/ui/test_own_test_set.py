"""The Leaderboard's tab for a visitor's own test set, without a browser."""

from threading import Event

import pytest
import streamlit as st
from conftest import EXAMPLES, follow_link

from asrcore.recognition.neural import CtcRecogniser
from asrcore.server.budget import BUDGET
from asrcore.ui.leaderboard import own_test_set

CLIPS = [
    (f"{name}.flac", (EXAMPLES / f"{name}.flac").read_bytes()) for name in ("morning", "river")
]
TABLE = b"file,text\nmorning.flac,one two three\nriver.flac,four\nmissing.flac,five\n"

pytestmark = pytest.mark.usefixtures("tiny_models")


class Visitor:
    def __init__(self, run_page):
        state = {"tab": "Your own test set", "own-models": ["tiny-gru"], "own-decoder": "greedy"}
        self.app = run_page("pages/experiments/leaderboard.py", **state)

    def run(self, tab="Your own test set"):
        follow_link(self.app, "tab", tab)
        assert not self.app.run().exception

    def upload(self, place, *files):
        self.app.file_uploader[place].set_value([(*file, "") for file in files])
        self.run()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        self.run()

    @property
    def error_rates(self):
        scores = self.app.session_state["own-test-set"].board.evaluation.scores
        return {each.system.model: each.summary["wer"] for each in scores}


@pytest.fixture
def visitor(run_page):
    return Visitor(run_page)


@pytest.fixture
def passes(monkeypatch):
    """The model of each pass of the river clip. A pass waits while `passes.may_run` is clear."""
    names, emit = type("Names", (list,), {"may_run": Event()})(), CtcRecogniser.emit
    names.may_run.set()

    def counted(self, recording, progress=None):
        if recording.duration > 10:
            assert names.may_run.wait(60)
            names.append(self.name)
        return emit(self, recording, progress)

    monkeypatch.setattr(CtcRecogniser, "emit", counted)
    return names


def test_files_and_scores_outlive_the_tab_and_a_new_system_reruns_no_other(visitor, passes):
    visitor.upload(0, *CLIPS)
    visitor.upload(0, ("list.csv", TABLE))
    visitor.press("Score")
    visitor.run(tab="Head to head")
    visitor.run()
    visitor.upload(1, ("mine.txt", b"morning one two tree\nriver four\n"))
    visitor.app.multiselect(key="own-models").select("tiny-lstm")
    visitor.press("Score")
    assert list(visitor.error_rates) == ["tiny-gru", "mine.txt", "tiny-lstm"]
    assert visitor.error_rates["mine.txt"] == 1 / 4
    assert "using 2 of 3 utterances" in visitor.app.warning[0].value

    visitor.press("Try it on the synthesised examples")
    passes.clear()
    visitor.press("Score")
    assert len(visitor.error_rates) == 3
    assert passes == []


def test_pressing_again_or_leaving_the_tab_restarts_nothing(visitor, passes, monkeypatch):
    def interrupted(job):
        return job.result() if passes.may_run.is_set() else st.stop()

    monkeypatch.setattr(own_test_set, "wait_for", interrupted)
    passes.may_run.clear()
    visitor.upload(0, *CLIPS, ("list.csv", TABLE))
    visitor.press("Score")
    job = visitor.app.session_state["visit"].job("Scoring")
    visitor.app.multiselect(key="own-models").select("tiny-lstm")
    visitor.press("Score")
    visitor.run(tab="Head to head")
    passes.may_run.set()
    job.result()
    assert passes == ["tiny-gru", "tiny-lstm"]
    visitor.run()
    assert visitor.app.dataframe


def test_unknown_headings_can_be_named(visitor):
    table = b"take,uttered,remark\nmorning.flac,one two,fine\n"
    visitor.upload(0, CLIPS[0], ("list.csv", table))
    visitor.press("Score")
    assert visitor.app.error
    visitor.app.text_input(key="own-columns").set_value("file=take, text=uttered")
    visitor.press("Score")
    assert not visitor.app.error
    assert list(visitor.error_rates) == ["tiny-gru"]


def test_a_full_server_refuses_to_score_and_leaves_no_utterance_out(visitor, monkeypatch):
    visitor.upload(0, *CLIPS, ("list.csv", TABLE))
    with monkeypatch.context() as patch, BUDGET.reserve(BUDGET.limit):
        patch.setattr(BUDGET, "limit", int(BUDGET.limit * 0.9) + 400_000)  # for the shorter clip
        visitor.press("Score")
    assert "no room" in visitor.app.error[0].value
    assert visitor.error_rates == {}
    visitor.press("Score")
    assert "using 2 of 3 utterances" in visitor.app.warning[0].value


def test_sweeps_filters_and_groups_lead_to_an_utterance_in_transcribe(visitor, passes):
    table = b"file,text,accent\nmorning.flac,One two!,*us*\nriver.flac,four,\n"
    visitor.upload(0, *CLIPS, ("list.csv", table))
    visitor.press("Score")
    follow_link(visitor.app, "own-sweeps", ["noise", "beam_width", "language_weight"])
    visitor.press("Score")
    assert len(passes) == 1 + 1 + 4  # then once for all the searches, and once for each noise
    titles = [title.value for title in visitor.app.subheader if "against" in title.value]
    assert titles == [f"WER against {name}" for name in ("noise", "beam width", "language weight")]

    def widget(kind, label):
        return next(found for found in getattr(visitor.app, kind) if found.label == label)

    def rows(column):
        return next(list(t.value[column]) for t in visitor.app.dataframe if column in t.value)

    assert rows("Decoder") in (["beam", "greedy"], ["greedy", "beam"])  # no noise in the ranking
    assert rows("Group") == ["*us*", "(no value)"]
    widget("selectbox", "Group").set_value("(no value)")
    visitor.run()
    assert rows("Utterance") == ["river"]
    widget("multiselect", "Filter by").set_value(["accent"])
    visitor.run()
    widget("multiselect", "Accent").set_value(["*us*"])
    visitor.run()
    assert (rows("Group"), rows("Utterance")) == (["*us*"], ["morning"])

    visitor.press("Open in Transcribe")
    assert visitor.app.title[0].value == "Transcribe"
    assert widget("text_input", "What was said").value == "One two!"
    assert widget("selectbox", "Model").value == "tiny-gru"
