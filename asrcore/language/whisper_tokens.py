"""Whisper's vocabulary: pieces of words, and the special tokens that tell it what to do."""

import json
import re
from pathlib import Path

from asrcore.errors import InputError

END = 50257  # the pieces of words come before it, and the special tokens after
START = 50258
TRANSCRIBE = 50359
NO_TIMESTAMPS = 50363

# In the order of their tokens, which follow START.
LANGUAGES = """English Chinese German Spanish Russian Korean French Japanese Portuguese Turkish
Polish Catalan Dutch Arabic Swedish Italian Indonesian Hindi Finnish Vietnamese Hebrew Ukrainian
Greek Malay Czech Romanian Danish Hungarian Tamil Norwegian Thai Urdu Croatian Bulgarian Lithuanian
Latin Maori Malayalam Welsh Slovak Telugu Persian Latvian Bengali Serbian Azerbaijani Slovenian
Kannada Estonian Macedonian Breton Basque Icelandic Armenian Nepali Mongolian Bosnian Kazakh
Albanian Swahili Galician Marathi Punjabi Sinhala Khmer Shona Yoruba Somali Afrikaans Occitan
Georgian Belarusian Tajik Sindhi Gujarati Amharic Yiddish Lao Uzbek Faroese Haitian Pashto Turkmen
Nynorsk Maltese Sanskrit Luxembourgish Burmese Tibetan Tagalog Malagasy Assamese Tatar Hawaiian
Lingala Hausa Bashkir Javanese Sundanese""".split()  # noqa: SIM905
ENGLISH = START + 1
PROMPT = (START, ENGLISH, TRANSCRIBE, NO_TIMESTAMPS)

# No brackets, notes or quotation marks: with them Whisper describes sounds and names speakers.
_ENGLISH_PIECE = re.compile(r" ?(?:[A-Za-z0-9']+|é|[.,?!:;%&$£€-])|\.\.\.|/")


class EnglishPieces:
    """The tokens that English text is written with."""

    def __init__(self, file: Path) -> None:
        try:
            vocabulary = dict(json.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{file}: not the vocabulary of a Whisper model") from error
        table = _byte_table()
        texts = {
            token: written.translate(table).encode("latin-1", "replace").decode(errors="replace")
            for written, token in vocabulary.items()
        }
        self.texts = {t: text for t, text in texts.items() if _ENGLISH_PIECE.fullmatch(text)}
        self._tokens = {text: token for token, text in self.texts.items()}

    def encode(self, text: str) -> tuple[int, ...]:
        """Return tokens for `text`, taking the longest piece that fits at each place."""
        tokens = []
        while text:
            fitting = (n for n in range(min(len(text), 20), 1, -1) if text[:n] in self._tokens)
            length = next(fitting, 1)
            if text[:length] in self._tokens:
                tokens.append(self._tokens[text[:length]])
            text = text[length:]
        return tuple(tokens)


def _byte_table() -> dict[int, int]:
    """Undo the file's spelling, in which bytes that do not print stand as characters from 256."""
    unprintable = (byte for byte in range(256) if byte == 32 or not chr(byte).isprintable())
    return dict(enumerate(unprintable, 256))
