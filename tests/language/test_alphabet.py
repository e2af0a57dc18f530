"""A model's alphabet: any script, subwords, and the way it is kept in the model's folder."""

import numpy as np
import pytest
from conftest import EXAMPLES
from hypothesis import given, settings
from hypothesis import strategies as st
from live_models import random_model

from asrcore.decoding.greedy import best_path, greedy_text, spell
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS, ENGLISH_PHONES, Alphabet
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import read_audio
from asrcore.store import find_model

RUSSIAN = Alphabet(("_", " ", *"абвгдеёжзийклмнопрстуфхцчшщъыьэюя"), language="ru")
SUBWORDS = Alphabet(("_", " the", " t", " ", "re", *"ehrt"), "subwords")


@pytest.mark.parametrize(("alphabet", "letters"), [(RUSSIAN, "даёж"), (SUBWORDS, "ehrt")])
@settings(derandomize=True, max_examples=50)
@given(data=st.data())
def test_decoding_undoes_encoding(alphabet, letters, data):
    text = " ".join(data.draw(st.lists(st.text(letters, min_size=1), max_size=5)))
    assert alphabet.decode(alphabet.encode(text)) == text


def test_subwords_are_the_longest_that_fit_and_join_into_timed_words():
    assert SUBWORDS.encode("there tree") == [1, 4, 2, 4, 5]
    path = [1, 0, 4, 4, 0, 2, 4, 5]
    log_probs = np.log(np.eye(len(SUBWORDS), dtype=np.float32)[path] + 1e-9)
    words = spell(best_path(log_probs, SUBWORDS.labels))
    assert [word[:3] for word in words] == [("there", 0, 4), ("tree", 5, 8)]
    assert greedy_text(log_probs, SUBWORDS) == "there tree"


def test_a_letter_without_a_label_is_named():
    assert RUSSIAN.unknown("да no_") == {"n", "o", "_"}
    with pytest.raises(InputError, match="letter n"):
        RUSSIAN.encode("да no")


def test_a_model_writes_in_the_alphabet_of_its_folder(tmp_path):
    folder = random_model(tmp_path / "russian", "gru", "network.units=16", alphabet=RUSSIAN)
    model = load_recogniser(folder.path)
    text = model.transcribe(read_audio(EXAMPLES / "morning.flac")).text
    assert text and not RUSSIAN.unknown(text)
    assert (model.info.language, model.decoders) == ("ru", ("greedy",))


def test_a_folder_of_the_first_format_has_the_english_labels():
    assert "alphabet" not in find_model("recnet").config
    assert Alphabet.of(find_model("recnet")) == ENGLISH_PHONES
    assert Alphabet.of(find_model("bigru")) == ENGLISH_LETTERS
