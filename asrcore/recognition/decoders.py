"""The decoders that a user can name. Each model has some of them."""

from typing import NamedTuple


class Decoder(NamedTuple):
    title: str
    note: str  # follows the title, and says whose work the text is


DECODERS = {
    "attention": Decoder("Attention", "Whisper's decoder, kept to the sound by our layers"),
    "beam": Decoder("Beam search", "with a lexicon and a language model"),
    "transducer": Decoder("Transducer", "the network alone, which reads what it has written"),
    "greedy": Decoder("Greedy", "the network alone, letter by letter"),
}
