"""Language models and the word search in languages other than English."""

from dataclasses import replace

import numpy as np
import pytest

from asrcore.cli import main
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.language.identification import looks_english
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.beam_settings import BeamSettings, read_own_words
from asrcore.recognition.word_search.language_model import language_model
from asrcore.recognition.word_search.language_model_training import build_language_model
from asrcore.recognition.word_search.search import decode_words


def search(spelled, alphabet, settings, doubt=None):
    """Decode posteriors that spell a text. `doubt` is a letter of it, and a close second."""
    path = [label for index in alphabet.encode(spelled) for label in (index, 0)]
    logits = 9 * np.eye(len(alphabet), dtype=np.float32)[path]
    if doubt:
        written, second = map(alphabet.labels.index, doubt)
        logits[np.equal(path, written), second] = 8.5
    log_probs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    words, readings = decode_words(log_probs, alphabet, 0.02, replace(settings, n_best=3))
    assert all(np.isfinite(reading.score) for reading in readings)
    return " ".join(word.word for word in words)


def prepare(lines, language, folder):
    build_language_model(lines * 5, language=language).save(folder)
    alphabet = Alphabet.from_texts([as_spoken(line, language) for line in lines], language)
    return alphabet, BeamSettings(language_model=folder, language=language)


@pytest.mark.parametrize(
    ("language", "lines", "spelled", "doubt", "expected"),
    [
        ("fi", ["hyvää päivää", "talo"], "hyvää paivää", "aä", "hyvää päivää"),
        ("ru", ["идёт снег", "дом"], "идёт сног", "ое", "идёт снег"),
        ("hi", ["किताब है", "की"], "कीताब है", "ीि", "किताब है"),
        ("zh", ["今天下雪了 你好", "血"], "今天下血了 你好", "血雪", "今天下雪了 你好"),
    ],
)
def test_the_language_model_mends_a_letter(language, lines, spelled, doubt, expected, tmp_path):
    assert search(spelled, *prepare(lines, language, tmp_path), doubt) == expected


def test_an_alphabet_of_thousands_is_searched(tmp_path):
    letters = [chr(0x4E00 + i) for i in range(3000)]
    lines = ["".join(letters[i : i + 10]) for i in range(0, 3000, 10)]
    assert search(lines[-1], *prepare(lines, "zh", tmp_path)) == lines[-1]


def test_own_words_keep_their_letters_and_marks(tmp_path):
    alphabet, settings = prepare(["hyvää päivää", "talo"], "fi", tmp_path)
    assert (
        search("hyvää lalo", alphabet, replace(settings, own_words=("Lälo",)), "aä") == "hyvää lälo"
    )
    assert read_own_words("नमस्ते, दुनिया।") == ("नमस्ते", "दुनिया")


def test_a_language_model_of_another_language_is_refused(tmp_path):
    alphabet, settings = prepare(["een huis"], "nl", tmp_path)
    with pytest.raises(InputError, match="asrcore lm --language nl"):
        search("een", alphabet, BeamSettings())
    with pytest.raises(InputError, match="is for nl"):
        search("one", ENGLISH_LETTERS, settings)


def test_the_command_builds_a_model_in_the_language_named(tmp_path, capsys):
    (tmp_path / "text.txt").write_text("Hyvää päivää, ystävä. Tänään on 5 astetta.", "utf-8")
    command = ["lm", str(tmp_path / "text.txt"), "--out", str(tmp_path / "lm")]
    assert main(command) == 1
    assert "--language" in capsys.readouterr().err
    assert main([*command, "--language", "fi"]) == 0
    model = language_model(tmp_path / "lm")
    assert set(model.words[2:]) == {"hyvää", "päivää", "ystävä", "tänään", "on", "5", "astetta"}
    assert (model.language, language_model().language) == ("fi", "en")


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        (
            "De hond is ook welkom. We hebben ervaring met asielhonden. Ze zijn gewoon eetbaar.",
            False,
        ),
        (
            "Domani andiamo al mercato con mia sorella per comprare frutta fresca e pane.",
            False,
        ),
        (
            "Habari za asubuhi rafiki yangu, leo tunakwenda sokoni kununua matunda na mboga.",
            False,
        ),
        (
            "Nous avons visité une grande exposition dans le centre de la ville avec nos enfants.",
            False,
        ),
        ("Hyvää päivää", False),
        ("你好", False),
        ("Zoë met José at the café, and they ordered a crème brûlée with their jalapeños.", True),
        ("Alexa. Jarvis. Zorblatt.", True),
        ("A B C 1984 R U B O U T X Y Z", True),
        ("", True),
    ],
)
def test_english_is_told_from_other_languages(text, is_english):
    assert looks_english([text]) == is_english
