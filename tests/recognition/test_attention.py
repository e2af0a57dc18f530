"""Whisper's decoder under our CTC guard, with the real weights."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import EXAMPLES
from test_shipped_models import loaded

from asrcore.cli import main
from asrcore.corpora.examples import example_clips
from asrcore.language.error_rates import compare_texts
from asrcore.language.whisper_tokens import ENGLISH, LANGUAGES, PROMPT, EnglishPieces
from asrcore.networks.whisper import WhisperFile
from asrcore.networks.whisper_decoder import TokenTree, WhisperDecoder
from asrcore.pretrained import WHISPER, WhisperWeights
from asrcore.recognition.attention import checks, draft
from asrcore.recognition.attention.words import join_tokens
from asrcore.recognition.beam_settings import read_own_words
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.sound.noises import synthetic_music

MORNING = str(EXAMPLES / "morning.flac")


@pytest.fixture(scope="module")
def model():
    return loaded("whisper-rnn")


@pytest.fixture(scope="module")
def morning(model):
    return model.emit(example_clips()[0].read())


def test_every_branch_of_the_tree_gives_the_logits_of_transformers(model):
    transformers = pytest.importorskip("transformers")
    config = transformers.WhisperConfig(
        d_model=512,
        encoder_layers=6,
        decoder_layers=6,
        encoder_attention_heads=8,
        decoder_attention_heads=8,
        encoder_ffn_dim=2048,
        decoder_ffn_dim=2048,
    )
    folder = WhisperWeights().find().parent
    theirs = transformers.WhisperForConditionalGeneration.from_pretrained(folder, config=config)
    encoded = torch.randn(30, 512, generator=torch.Generator().manual_seed(0))
    tree = TokenTree(WhisperDecoder(WhisperFile(WHISPER), range(1000)), encoded)
    branches = [(*PROMPT, 440, 707), (*PROMPT, 440, 955, 11), (*PROMPT, 286)]
    with torch.inference_mode():
        tree.grow(branches[:1])
        tree.grow(branches[1:])
        sound = (theirs.model.encoder.layer_norm(encoded)[None],)
        for tokens in branches:
            logits = theirs(encoder_outputs=sound, decoder_input_ids=torch.tensor([tokens])).logits
            assert torch.allclose(tree.logits[tokens], logits[0, -1, :1000], atol=1e-3)


def test_the_pieces_and_languages_are_whispers(model):
    pieces = EnglishPieces(WhisperWeights().vocabulary())
    assert pieces.encode(" The little boy.") == (440, 707, 3237, 13)
    assert "".join(map(pieces.texts.get, pieces.encode(" A café, $5."))) == " A café, $5."
    assert (len(LANGUAGES), ENGLISH + LANGUAGES.index("Dutch")) == (99, 50271)


def test_the_default_text_is_right_punctuated_and_timed_like_the_beam_search(model, morning):
    written, searched = model.decode(morning), model.decode(morning, "beam")
    assert written.decoder == "attention"
    assert compare_texts(example_clips()[0].text, written.text).words.errors == 0
    assert written.text[0].isupper() and written.text.endswith(".")
    times = [[(word.start, word.end) for word in t.words] for t in (written, searched)]
    assert np.allclose(*times, atol=0.15)
    assert all(0.5 < word.confidence <= 1 for word in written.words)


def test_the_draft_changes_no_word(model, morning, monkeypatch):
    drafted = model.decode(morning).text
    monkeypatch.setattr(draft, "DRAFT_TOKENS", 0)
    assert model.decode(morning).text == drafted


def test_a_sentence_said_five_times_is_written_five_times_across_a_cut(model):
    clip = example_clips()[0]
    samples = np.tile(np.pad(clip.read().samples, (0, 3 * SAMPLE_RATE // 2)), 5)
    emissions = model.emit(Recording(samples))
    transcript = model.decode(emissions)
    assert emissions.cuts
    assert compare_texts(5 * f"{clip.text} ", transcript.text).words.errors == 0
    starts = [word.start for word in transcript.words]
    assert starts == sorted(starts)


def test_a_word_that_fills_its_clip_is_written(model, morning):
    word = next(w for w in model.decode(morning).words if w.word.startswith("friends"))
    samples = example_clips()[0].read().samples
    clip = Recording(samples[int(word.start * SAMPLE_RATE) : int(word.end * SAMPLE_RATE)])
    (written,) = model.transcribe(clip).words
    assert written.word.lower().strip(".!") == "friends"
    assert 0 <= written.start < written.end <= clip.duration


def test_music_that_passes_for_speech_gives_no_words(model, monkeypatch):
    monkeypatch.setattr("asrcore.recognition.neural.has_speech", lambda samples: True)
    for tune in synthetic_music()[:3]:
        samples = (tune / tune.abs().max()).numpy()[: 4 * SAMPLE_RATE]
        assert model.transcribe(Recording(samples)).text == ""


def test_an_own_word_is_written_as_typed_where_it_fits_and_nowhere_else(model, morning):
    plain = model.decode(morning).text
    beam = replace(model.beam, own_words=read_own_words("Littel, Viterbi, cepstrum"))
    assert model.decode(morning, beam=beam).text in (plain, plain.replace("little", "Littel"))
    beam = replace(model.beam, own_words=read_own_words("BOY"))
    assert model.decode(morning, beam=beam).text == plain.replace("boy", "BOY")


@pytest.mark.parametrize(
    ("seconds", "english", "mismatch", "language"),
    [
        (4, 0.005, 1.2, "Dutch"),
        (4, 0.05, 0.1, "English"),
        (0.5, 0.005, 1.2, "English"),
        (3, 0.005, 0.0, "English"),
    ],
    ids=["another language", "a strong accent", "one word", "digits that fit exactly"],
)
def test_another_language_needs_both_kinds_of_evidence(seconds, english, mismatch, language):
    chances = {"English": english, "Dutch": 1 - english}
    assert checks.Evidence(seconds, 40, mismatch, -0.5, chances).language() == language


def test_another_language_is_named_in_place_of_words(model, monkeypatch, capsys):
    monkeypatch.setattr(checks.Evidence, "language", lambda self: "Dutch")
    assert main(["transcribe", MORNING, "--format", "json"]) == 0
    out, errors = capsys.readouterr()
    assert json.loads(out)["text"] == ""
    assert "this sounds like Dutch" in errors and "no speech" not in errors
    assert main(["transcribe", MORNING, "--language", "en"]) == 0
    assert "little boy" in capsys.readouterr().out
    pieces = [(0, 15, "English"), (15, 61, "Dutch"), (61, 75, "Dutch"), (75, 90, "English")]
    (notice,) = checks.language_notices(pieces)
    assert notice.startswith("0:15 to 1:15 sounds like Dutch")


@pytest.mark.parametrize(
    ("options", "decoder"), [(["--n-best", "2"], "beam"), (["--words", "Delft"], "attention")]
)
def test_the_options_of_the_beam_search_select_it(model, options, decoder, capsys):
    assert main(["transcribe", MORNING, "--format", "json", *options]) == 0
    assert json.loads(capsys.readouterr().out)["decoder"] == decoder


def test_its_settings_select_the_beam_search_in_python_too(model, morning):
    assert model.decode(morning, beam=replace(model.beam, n_best=3)).alternatives


def test_a_model_that_was_not_calibrated_decodes_with_its_own_layers(model, tmp_path):
    own = shutil.copytree(model.folder.path, tmp_path / "own")
    (own / "attention.json").unlink()
    assert load_recogniser(own).decoders == ("beam", "greedy", "attention")


def test_weights_without_the_vocabulary_still_transcribe(model, tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").symlink_to(WhisperWeights().find())
    monkeypatch.setenv("ASRCORE_WHISPER", str(tmp_path))
    assert load_recogniser("whisper-rnn").decoders == ("beam", "greedy")


def test_a_speakers_dash_is_dropped_and_a_minus_is_kept():
    tokens = [" -", " Cold", "?", " -", "Yes", ",", " -", "12", " to", "-", "day", ".", " -"]
    words = join_tokens(tokens, [0.0] * len(tokens))
    assert [word.text for word in words] == ["Cold?", "Yes,", "-12", "to-day."]
