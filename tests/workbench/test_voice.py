"""The Workbench's "Adapt to my voice"."""

import json
import shutil

import numpy as np
import pytest
from conftest import EXAMPLES

from asrcore.corpora.examples import example_clips
from asrcore.errors import InputError
from asrcore.language.alphabet import PHONES
from asrcore.language.error_rates import compare_texts
from asrcore.language.lexicon import pronounce
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import Recording
from asrcore.store import find_model
from asrcore.training.recipe import read_recipe
from asrcore.training.train import train
from asrcore.workbench import voice
from asrcore.workbench.before_and_after import other_voices
from asrcore.workbench.jobs import Job
from asrcore.workbench.phrases import HELD_OUT, LEARNT, VOICE, Phrase, phrase_sets

PAGE = "pages/experiments/workbench.py"
TAB = {"tab": "Adapt to my voice"}
SENTENCES = [Phrase(u.text, u.read()) for u in reversed(example_clips())]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def button(app, label):
    return next(button for button in app.button if button.label.startswith(label))


def test_the_prompts_that_are_learnt_hold_every_phoneme():
    learnt = [text for i, text in enumerate(voice.PROMPTS) if not voice.is_held_out(i)]
    assert {phone for text in learnt for word in pronounce(text) for phone in word} == set(PHONES)


def test_a_long_recording_is_cut_between_its_words():
    samples = np.concatenate([sentence.recording.samples for sentence in SENTENCES])
    reading = Phrase(" ".join(sentence.text for sentence in SENTENCES), Recording(samples))
    model = load_recogniser("conv-rnn")
    emissions = model.emit(reading.recording)
    parts = voice.cut_into_sentences(reading, emissions)
    assert len(parts) >= 3
    assert " ".join(part.text for part in parts) == as_spoken(reading.text)
    for part in parts:
        hypothesis = model.transcribe(part.recording, "greedy").text
        assert compare_texts(part.text, hypothesis).characters.rate < 0.4
    with pytest.raises(InputError, match="not seem to be what is said"):
        voice.cut_into_sentences(reading._replace(text=" ".join(voice.PROMPTS[:4])), emissions)


def test_an_upload_accounts_for_what_it_leaves_out():
    files = {file.name: file.read_bytes() for file in EXAMPLES.iterdir()}
    sentences, account = voice.uploaded_sentences(files | {"river.flac": b"not sound"})
    assert (len(sentences), list(account.left_out)) == (3, ["river"])


def test_too_little_or_another_language_is_refused_before_anything_is_saved(home):
    with pytest.raises(InputError, match="at least 4"):
        voice.save_voice(SENTENCES[:3])
    with pytest.raises(InputError, match="--language"):
        voice.save_voice([sentence._replace(text="hyvää päivää") for sentence in SENTENCES])
    assert not home.exists()


def test_the_price_is_measured_on_librispeech_if_it_is_there(home):
    assert "example clips" in other_voices(find_model("conv-rnn"))[0]
    chapter = home / "corpora" / "LibriSpeech" / "dev-clean" / "7" / "100"
    chapter.mkdir(parents=True)
    shutil.copy(EXAMPLES / "morning.flac", chapter / "7-100-0000.flac")
    (chapter / "7-100.trans.txt").write_text("7-100-0000 THE LITTLE BOY")
    source, [utterance] = other_voices(find_model("conv-rnn"))
    assert "LibriSpeech/dev-clean" in source and utterance.id == "7-100-0000"


def test_the_host_adapts_sees_both_sides_and_compares(run_page, monkeypatch):
    def run_at_once(job, arguments):
        job.folder.mkdir(parents=True)
        (job.folder / "job.json").write_text(json.dumps({"arguments": arguments}))
        given = dict(zip(arguments[::2], arguments[1::2], strict=True))
        recipe = read_recipe(given["train"], ["training.epochs=1"])
        train(recipe, [given["--train"]], given["--valid"], given["--out"], parent=given["--from"])

    monkeypatch.setattr(Job, "start", run_at_once)
    saved = voice.save_voice(SENTENCES)
    assert (len(saved.utterances(LEARNT)), len(saved.utterances(HELD_OUT))) == (3, 1)
    assert (phrase_sets(), phrase_sets(VOICE)) == ([], [saved])

    app = run_page(PAGE, **{"voice-parent": "bigru"})
    button(app, "Adapt bigru").click().run()
    assert not app.exception and not app.error
    assert [metric.label for metric in app.metric] == ["WER", "CER"] * 2
    assert any("example clips" in caption.value for caption in app.caption)
    assert len(app.get("plotly_chart")) == 1

    button(app, "Use this model").click().run()
    app.switch_page("pages/listen/compare.py").run()
    assert app.multiselect(key="models").value == ["bigru", "my-voice-1"]

    visitor = run_page(PAGE, host=False, **TAB)
    assert not [*visitor.button, *visitor.selectbox, *visitor.metric, *visitor.get("audio_input")]
    assert not visitor.get("file_uploader")
    assert visitor.code[0].value.startswith("asrcore train adapt --from conv-rnn")
