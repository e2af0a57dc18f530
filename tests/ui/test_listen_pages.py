"""Transcribe and Compare, without a browser."""

import re
from html import escape
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import streamlit as st
from conftest import EXAMPLES, labelled
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager

from asrcore.pretrained import WhisperWeights
from asrcore.recognition.neural import CtcRecogniser
from asrcore.recognition.results import Alternative, Transcript, Word
from asrcore.server.window import Window
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio, wav_bytes
from asrcore.ui.shared import models

TRANSCRIBE, COMPARE = "pages/listen/transcribe.py", "pages/listen/compare.py"

pytestmark = pytest.mark.usefixtures("tiny_models")


@pytest.fixture
def passes(monkeypatch):
    """The name of the model at each pass of a real clip through a network."""
    names, emit = [], CtcRecogniser.emit

    def counted(self, recording, *args, **kwargs):
        if recording.samples.any():
            names.append(self.name)
        return emit(self, recording, *args, **kwargs)

    monkeypatch.setattr(CtcRecogniser, "emit", counted)
    monkeypatch.setattr("asrcore.ui.shared.reference.default_model", lambda: "tiny-gru")
    return names


def upload(app, content, name="clip.wav"):
    app.file_uploader[0].set_value((name, content, "audio/wav")).run()
    assert not app.exception


def shown_words(app):
    found = re.search(
        r'data-decoder="beam">(.*?)</p>', str([e.proto.body for e in app.get("html")])
    )
    return re.sub("<.*?>", "", found[1]).replace("&#x27;", "'").split()


def test_a_new_decoder_setting_or_reference_reruns_no_network(run_page, passes):
    app = run_page(TRANSCRIBE, model="tiny-gru")
    passes.clear()
    upload(app, (EXAMPLES / "listening.flac").read_bytes())
    labelled(app.slider, "Language weight").set_value(0.0).run()
    hypothesis = shown_words(app)
    reference = labelled(app.text_input, "What was said")
    reference.set_value(" ".join([*hypothesis, "too"]).upper()).run()
    assert app.metric[0].value == f"{1 / (len(hypothesis) + 1):.1%}"
    assert passes == ["tiny-gru"]
    assert any("acoustic + 0.00 × language + 8.00 for each" in c.value for c in app.caption)
    best_reading = f"<b>{escape(' '.join(hypothesis))}</b>"
    assert any(best_reading in element.proto.body for element in app.get("html"))


def test_a_bad_upload_is_named_and_the_last_recording_stays(run_page):
    app = run_page(TRANSCRIBE, model="tiny-gru")
    before = shown_words(app)
    upload(app, b"plain text", "notes.wav")
    assert "notes" in app.error[0].value
    assert "not an audio file" in app.error[0].value
    assert shown_words(app) == before


@pytest.mark.parametrize("page", [TRANSCRIBE, COMPARE])
@pytest.mark.parametrize("samples", [1, 32_000])
def test_silence_of_any_length_is_called_no_speech(run_page, page, samples):
    app = run_page(page, model="tiny-gru", models=["tiny-gru"])
    upload(app, wav_bytes(np.zeros(samples, np.float32)))
    assert [note.value for note in app.info] == ["No speech was heard."]


def test_the_windows_of_a_long_recording_show_each_word_once(run_page):
    samples = np.tile(read_audio(EXAMPLES / "river.flac").samples, 4)
    app = run_page(TRANSCRIBE, model="tiny-gru")
    upload(app, wav_bytes(samples))
    whole = models.recogniser("tiny-gru").transcribe(app.session_state["recording"].recording)
    words, count = [], len(app.select_slider[0].options)
    for number in range(count):
        app.select_slider[0].set_value(number).run()
        words += shown_words(app)
    assert count >= 3
    assert words == whole.text.split()


def test_a_long_pass_outlives_reruns_and_stops_when_its_recording_is_replaced(
    run_page, passes, monkeypatch
):
    app = run_page(TRANSCRIBE, model="tiny-gru")
    emit, may_go_on = CtcRecogniser.emit, Event()

    def held_up(self, recording, progress=None):
        assert recording.duration < 40 or may_go_on.wait(60)
        return emit(self, recording, progress)

    def interrupt_long_work(job):
        return job.result() if may_go_on.is_set() else st.stop()

    monkeypatch.setattr(CtcRecogniser, "emit", held_up)
    monkeypatch.setattr(models, "wait_for", interrupt_long_work)
    lecture = wav_bytes(np.tile(read_audio(EXAMPLES / "river.flac").samples, 4))
    upload(app, lecture, "first.wav")
    first = app.session_state["visit"].job("Listening")
    upload(app, lecture, "second.wav")
    second = app.session_state["visit"].job("Listening")
    app.switch_page("pages/guide/start.py").run()
    app.switch_page(TRANSCRIBE).run()
    assert first.cancelled
    assert app.session_state["visit"].job("Listening") is second

    may_go_on.set()
    emitted, _ = second.result()
    passes.clear()
    app.run()
    assert emitted.duration > 40
    assert shown_words(app)
    assert passes == ["tiny-gru"]  # only the part on the screen, for its features


def test_compare_reruns_models_for_a_new_sound_but_not_for_a_new_view(
    run_page, passes, tiny_models
):
    app = run_page(COMPARE, models=list(tiny_models))
    passes.clear()
    app.toggle(key="telephone").set_value(True).run()
    assert passes == list(tiny_models)
    app.toggle(key="every-symbol").set_value(True).run()
    app.segmented_control(key="decoder").set_value("beam").run()
    assert passes == list(tiny_models)
    costs = app.dataframe[0].value
    assert costs["model"].tolist() == list(tiny_models)
    assert set(costs["decoder"]) == {"beam"}


def test_compare_rounds_its_error_rates(run_page):
    app = run_page(COMPARE, models=["tiny-gru"])
    hypothesis = app.dataframe[0].value["text"][0].split()
    reference = labelled(app.text_input, "What was said")
    reference.set_value(" ".join(hypothesis + ["zebra"] * 2 * len(hypothesis))).run()
    assert app.dataframe[0].value["wer"][0] == 0.667  # the browser would cut 2/3 down to 66.6%


def test_one_click_gets_the_encoder_and_only_the_host_is_offered_it(run_page, monkeypatch):
    fetched = []
    monkeypatch.setattr(WhisperWeights, "find", lambda self: fetched and Path("weights"))
    monkeypatch.setattr(WhisperWeights, "fetch", lambda self: fetched.append(True))
    # So that the real encoder is not needed, a tiny network stands in under the name.
    monkeypatch.setattr(models, "version", lambda name: ("tiny-gru", 0.0))
    assert not run_page(TRANSCRIBE, host=False, model="tiny-gru").button
    app = run_page(TRANSCRIBE, model="tiny-gru")
    app.button[0].click().run()
    assert fetched == [True]
    assert not app.button
    assert app.selectbox(key="model").value == "whisper-rnn"


def test_an_upload_is_let_go_once_it_is_read(run_page, monkeypatch):
    removed = []
    monkeypatch.setattr(MemoryUploadedFileManager, "remove_file", lambda *ids: removed.append(ids))
    app = run_page(TRANSCRIBE, model="tiny-gru")
    app.file_uploader[0].set_value(("a.flac", (EXAMPLES / "river.flac").read_bytes(), "")).run()
    assert app.session_state["recording"].recording.name == "a.flac"
    assert len(removed) == 1


@pytest.mark.parametrize(
    ("url", "allowed"),
    [("http://localhost:8501", True), ("https://192.0.2.7", True), ("http://192.0.2.7", False)],
)
def test_recording_is_offered_only_where_browsers_allow_it(run_page, monkeypatch, url, allowed):
    monkeypatch.setattr(type(st.context), "url", url)
    (microphone,) = run_page(TRANSCRIBE, model="tiny-gru").get("audio_input")
    assert microphone.proto.disabled == ("HTTPS" in microphone.proto.label) == (not allowed)


def test_a_passage_that_shares_only_a_pause_with_the_screen_is_not_listed():
    whole, clip = (Recording(np.zeros(s * SAMPLE_RATE, np.float32), "talk") for s in (20, 10))
    words = (Word("before", 8, 9, 1), Word("here", 12, 13, 1))
    readings = (Alternative("before", 0, 11, 0, 0, 0), Alternative("here", 11, 20, 0, 0, 0))
    hypothesis = Transcript("m", "beam", 20, words, readings)
    assert Window(whole, clip, 10).alternatives(hypothesis) == [readings[1]]


def test_compare_says_whose_transcript_stands_in_for_a_missing_reference(run_page, monkeypatch):
    monkeypatch.setattr("asrcore.ui.shared.reference.default_model", lambda: "tiny-lstm")
    app = run_page(COMPARE, models=["tiny-gru"])
    upload(app, (EXAMPLES / "listening.flac").read_bytes())
    app.segmented_control(key="decoder").set_value("all").run()
    assert app.dataframe[0].value["decoder"].tolist() == ["beam", "greedy"]
    assert any("Errors are counted against **tiny" in caption.value for caption in app.caption)


def test_each_part_of_a_long_recording_keeps_its_own_reference_on_compare(run_page, monkeypatch):
    def box():
        return labelled(app.text_input, "What was said in this part")

    monkeypatch.setattr("asrcore.ui.shared.reference.default_model", lambda: "tiny-lstm")
    app = run_page(COMPARE, models=["tiny-gru"], decoder="greedy")
    upload(app, wav_bytes(np.tile(read_audio(EXAMPLES / "river.flac").samples, 2)))
    box().set_value(app.dataframe[0].value["text"][0]).run()
    assert app.dataframe[0].value["wer"][0] == 0
    app.select_slider[0].set_value(1).run()
    assert not box().value
    app.select_slider[0].set_value(0).run()
    assert app.dataframe[0].value["wer"][0] == 0


@pytest.mark.parametrize("model", ["tiny-gru", "conv-rnn"])
def test_transcribe_draws_mfccs_once_whatever_the_model_reads(run_page, model):
    (chart, *_) = run_page(TRANSCRIBE, model=model).get("plotly_chart")
    assert chart.proto.spec.count("MFCCs") == 1
