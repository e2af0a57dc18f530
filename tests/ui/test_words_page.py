import json
import re
import shutil

import numpy as np
import pytest
from conftest import labelled
from playwright.sync_api import expect

from asrcore import store
from asrcore.language.error_rates import count_errors
from asrcore.recognition.delft.predictor import load_predictor
from asrcore.sound.audio import Recording
from asrcore.ui.words.inputs import SENTENCE

PAGE = "pages/delft/words.py"
TYPED = {"input": "A typed sentence"}


def shown(app):
    return " ".join(element.proto.body for element in app.get("html"))


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    return app.text_input[1].value.split()


def test_a_lower_threshold_gives_more_suspects_in_the_recording(run_page):
    app = run_page(PAGE, correction="rule")
    slider = "e-indication"
    few = len(app.select_slider(slider).set_value(4.0).run().dataframe[0].value)
    assert len(app.select_slider(slider).set_value(1.0).run().dataframe[0].value) > few
    assert app.dataframe[0].value["Joint indication"].between(0, 1).all()
    assert "Joint indication" in app.get("plotly_chart")[0].proto.spec
    assert any("the rule does not measurably help" in caption.value for caption in app.caption)


def test_the_rule_repairs_a_phoneme_when_it_gains_enough(run_page):
    app = run_page(PAGE, **TYPED, correction="rule")
    app.text_input("sentence").set_value("in the morning").run()
    app.text_input[1].set_value("IH N DH AH M AO R N IH G").run()
    for gain, left in (20.0, 1), (2.0, 0):
        labelled(app.slider, "Gain that a repair needs").set_value(gain).run()
        said = f"Errors in 10 phonemes: **1** before the rule, and **{left}** after it."
        assert said in [text.value for text in app.markdown]


def test_a_small_predictor_offers_a_sentence_that_it_knows(run_page):
    app = run_page(PAGE, predictor="pprnn-15")
    press(app, "Try a sentence of these words")
    drawn = set(app.text_input("sentence").value.split())
    assert drawn <= set(load_predictor("pprnn-15").vocabulary)


def test_a_typed_sentence_takes_errors_and_gives_its_words_back(run_page):
    app = run_page(PAGE, **TYPED)
    assert f">{SENTENCE}<" in shown(app)
    clean = app.text_input[1].value.split()
    assert count_errors(clean, press(app, "Delete one")).deletions == 1
    assert press(app, "Undo the errors") == clean

    app.text_input("sentence").set_value("good morning").run()
    assert ">good morning<" in shown(app)
    app.text_input[1].set_value("G UH D <b>").run()
    assert "is not a phoneme" in app.error[0].value


@pytest.mark.parametrize("method", ["none", "rule", "search"])
def test_faultless_phonemes_give_their_own_words(run_page, method):
    app = run_page(PAGE, **TYPED, correction=method)
    for sentence in "the quick brown fox", "she sells fresh fish", "my laptop needs a charger":
        app.text_input("sentence").set_value(sentence).run()
        assert f">{sentence}<" in shown(app)
        assert not gaps(app)


def gaps(app):
    """The phonemes that each row marks as missing, with their places."""
    traces = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    marks = (trace for trace in traces if trace.get("name", "").startswith("Missing from "))
    return {mark["name"].split()[-1]: (mark["text"], mark["x"]) for mark in marks}


def test_a_deleted_phoneme_and_one_that_the_search_removes_are_marked(run_page):
    app = run_page(PAGE, **TYPED)
    app.text_input("sentence").set_value("in the morning").run()
    app.text_input[1].set_value("IH N DH AH M AO R N IH").run()
    assert gaps(app) == {"Phonemes": (["NG"], [9])}
    app.text_input[1].set_value("IH N DH ZH AH M AO R N IH NG").run()
    assert list(gaps(app)) == ["Corrected"] and gaps(app)["Corrected"][0] == ["ZH"]


@pytest.mark.parametrize("file", [store.WEIGHTS, "word-scores.json"])
def test_a_damaged_pprnn_leaves_the_other_predictors_working(run_page, tmp_path, monkeypatch, file):
    for name in ("pprnn", "pprnn-lstm"):
        shutil.copytree(store.SHIPPED / name, tmp_path / name)
    (tmp_path / "pprnn" / file).write_bytes(b"{")
    monkeypatch.setattr(store, "SHIPPED", tmp_path)
    app = run_page(PAGE, **TYPED)
    assert app.selectbox("predictor").value == "pprnn-lstm"
    assert f">{SENTENCE}<" in shown(app)


def test_silence_has_no_phonemes(run_page):
    silence = Recording(np.zeros(16000, np.float32), "silence")
    assert "no phonemes" in run_page(PAGE, recording=silence).info[0].value


def test_the_measurements_cover_every_vocabulary(run_page):
    for tab in "Parsing and vocabulary", "Correction and vocabulary", "Finding errors":
        table = run_page(PAGE, **TYPED, tab=tab).dataframe[0].value
        assert set(table["Vocabulary"]) == {"15 words", "100 words", "1,000 words", "open"}


def test_a_teacher_mends_a_typed_error_in_ipa(visit):
    page = visit("words")
    plot, box = page.locator(".js-plotly-plot").last, page.get_by_label("Its phonemes")
    expect(plot).to_contain_text("NG")
    page.get_by_text("IPA", exact=True).click()
    expect(plot).to_contain_text("ŋ")
    page.get_by_text("A typed sentence").click()
    expect(box).to_have_value(re.compile("^h i h æ d p l ʌ n dʒ d "))
    box.fill(box.input_value().replace("dʒ", "ʃ"))
    box.press("Enter")
    expect(page.get_by_text("1 before the search, and 0 after it")).to_be_visible()
    expect(page.locator(".asr-transcript")).to_have_text(SENTENCE)
