import numpy as np

from asrcore.language.edits import count_errors
from asrcore.sound.audio import Recording
from asrcore.ui.recording import _Current
from asrcore.ui.words import SENTENCE

PAGE = "pages/delft/words.py"
TYPED = {"words-input": "A typed sentence"}


def shown(app):
    return " ".join(element.proto.body for element in app.get("html"))


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    return app.text_input("words-phonemes").value.split()


def test_a_lower_threshold_gives_more_suspects_in_the_recording(run_page):
    app = run_page(PAGE, correction="rule")
    slider = "e-indication-pprnn"
    few = len(app.select_slider(slider).set_value(30.0).run().dataframe[0].value)
    assert len(app.select_slider(slider).set_value(1.0).run().dataframe[0].value) > few
    assert not app.error


def test_a_typed_sentence_takes_errors_and_gives_its_words_back(run_page):
    app = run_page(PAGE, **TYPED)
    assert f">{SENTENCE}<" in shown(app)
    clean = app.text_input("words-phonemes").value.split()
    assert count_errors(clean, press(app, "Delete one")).deletions == 1
    assert press(app, "Undo the errors") == clean

    app.text_input("words-sentence").set_value("good morning").run()
    assert ">good morning<" in shown(app)
    app.text_input("words-phonemes").set_value("G UH D <b>").run()
    assert "is not a phoneme" in app.error[0].value


def test_silence_has_no_phonemes(run_page):
    silence = _Current(Recording(np.zeros(16000, np.float32), "silence"), "")
    assert "no phonemes" in run_page(PAGE, recording=silence).info[0].value


def test_the_measurements_cover_every_vocabulary(run_page):
    for tab in "Parsing and vocabulary", "Correction and vocabulary", "Finding errors":
        table = run_page(PAGE, **TYPED, **{"word-tabs": tab}).dataframe[0].value
        assert set(table["Vocabulary"]) == {"15 words", "100 words", "1,000 words", "open"}
