"""The options for decoding that `transcribe` and `evaluate` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from asrcore.errors import InputError
from asrcore.recognition.decoders import DECODERS

if TYPE_CHECKING:
    from asrcore.recognition.decoding_options import DecodingOptions


def add_decoding_options(parser: argparse.ArgumentParser, sweeps: bool = False) -> None:
    """Add the options. With `sweeps`, each may be repeated, and its value is a list."""
    action = "append" if sweeps else "store"
    parser.add_argument(
        "--language", metavar="CODE", help="of the speech, such as nl; default: the model's"
    )
    repeats = "Repeat any of these, or of the beam search's, to score every combination."
    add = parser.add_argument_group("decoding", repeats if sweeps else None).add_argument
    add("--decoder", action=action, choices=DECODERS, help="default: the model's best")
    add("--words", action=action, help='your own words and names: "Viterbi, Delft"')
    add("--words-file", action=action, type=Path, metavar="FILE", help="the same, from a text file")

    n_best = "add the WER of the closest of the" if sweeps else "add to JSON the"
    add = parser.add_argument_group("beam search", "Any of these selects it.").add_argument
    add("--beam-width", action=action, type=int, metavar="N")
    add("--language-weight", action=action, type=float, metavar="W")
    add("--language-model", action=action, type=Path, metavar="DIR", help="from `asrcore lm`")
    add("--n-best", action=action, type=int, metavar="N", help=f"{n_best} N best readings")


def chosen_options(args: argparse.Namespace) -> "DecodingOptions":
    """Return the options of a command without sweeps."""
    from asrcore.recognition.beam_settings import read_own_words
    from asrcore.recognition.decoding_options import DecodingOptions

    return DecodingOptions(
        args.decoder,
        args.beam_width,
        args.language_weight,
        args.language_model,
        args.n_best,
        read_own_words(word_list(args.words, args.words_file)),
    )


def word_list(typed: str | None, file: Path | None) -> str:
    """Return the text of `--words` and of `--words-file` together."""
    try:
        listed = file.read_text(encoding="utf-8-sig") if file else ""
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not UTF-8 text") from error
    return f"{typed or ''}\n{listed}"
