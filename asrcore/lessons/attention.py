"""An attention decoder taken apart: where it looks for each token, with CTC's guard and without."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.decoding.greedy import greedy_text
from asrcore.language.whisper_tokens import END, PROMPT
from asrcore.networks.whisper_decoder import MOST_POSITIONS, TokenTree
from asrcore.recognition.attention.predictor import EnglishDecoder
from asrcore.recognition.attention.recogniser import WhisperRecogniser
from asrcore.recognition.results import Emissions

Head = tuple[int, int]  # its layer, and its place in that layer

END_NAME = "⟨end⟩"
BEST_HEADS = 4
_RIVALS = 5
_SPARE_TOKENS = 16
_PHRASE = 4  # tokens that must come again to count as a loop


@dataclass(frozen=True, eq=False)
class Attended:
    """A text, and how the decoder came to each of its tokens."""

    tokens: list[str]
    weights: NDArray[np.float16]  # (layers, heads, tokens, frames); each row sums to one
    rivals: list[dict[str, float]]  # the likeliest tokens at each place, and the one taken
    hop: float
    lead: float = 0.0  # seconds of silence that were put before the clip
    ended: bool = True  # false if it had to be stopped

    @property
    def text(self) -> str:
        return "".join(self.tokens).strip()

    @property
    def heads(self) -> list[Head]:
        layers, heads = self.weights.shape[:2]
        return [(layer, head) for layer in range(layers) for head in range(heads)]

    def aligning_heads(self) -> list[Head]:
        """Return the heads that move furthest through the sound, and look back least."""
        places = self.weights.argmax(axis=3)
        moves = np.diff(places, axis=2)
        steady = np.minimum(moves, round(0.3 / self.hop)).clip(min=0).sum(axis=2)
        score = steady + moves.clip(max=0).sum(axis=2)
        return sorted(self.heads, key=lambda head: -score[head])[:BEST_HEADS]

    def mean_of(self, heads: Sequence[Head]) -> Floats:
        """Return the mean weights of these heads, as (tokens, frames)."""
        return np.mean([self.weights[head] for head in heads], axis=0, dtype=np.float32)

    @property
    def repeats(self) -> int:
        """How often its commonest phrase comes."""
        words = [token.strip().lower() for token in self.tokens]
        phrases = Counter(zip(*(words[i:] for i in range(_PHRASE)), strict=False))
        return max(phrases.values(), default=1)


@torch.inference_mode()
def with_guard(model: WhisperRecogniser, emissions: Emissions) -> Attended | None:
    """Decode as the product does. Return None if it writes nothing."""
    if not emissions.encoded:
        return None
    piece = emissions.encoded[0]
    if not (tokens := model.read_piece(piece).tokens):
        return None
    return _attend(model.attention_decoder, piece.states, tokens, emissions, piece.lead, True)


@torch.inference_mode()
def without_guard(model: WhisperRecogniser, emissions: Emissions) -> Attended | None:
    """Take the decoder's likeliest token again and again, until it is the end."""
    decoder, states = model.attention_decoder, model.last_layer(emissions.features.values)
    tree = TokenTree(decoder.network, torch.from_numpy(states))
    tokens: tuple[int, ...] = PROMPT
    # A token has some four letters, so this leaves room to say everything twice.
    letters = len(greedy_text(emissions.log_probs, emissions.alphabet))
    most = min(len(PROMPT) + letters // 2 + _SPARE_TOKENS, MOST_POSITIONS)
    while len(tokens) < most:
        tree.grow([tokens])
        token = decoder.text_tokens[int(tree.logits[tokens][: len(decoder.text_tokens)].argmax())]
        if token == END:
            break
        tokens += (token,)
    written, ended = tokens[len(PROMPT) :], len(tokens) < most
    return _attend(decoder, states, written, emissions, 0.0, ended) if written else None


def _attend(
    decoder: EnglishDecoder,
    states: NDArray[np.float16],
    tokens: tuple[int, ...],
    emissions: Emissions,
    lead: float,
    ended: bool,
) -> Attended:
    """Run the decoder over a finished text. A token is chosen at the place before its own."""
    tree = TokenTree(decoder.network, torch.from_numpy(states))
    tree.grow([PROMPT + tokens[:-1]])
    weights = tree.cross_attention()[:, :, len(PROMPT) - 1 :].half().numpy(force=True)
    names, outputs = decoder.pieces.texts | {END: END_NAME}, decoder.text_tokens
    rivals = []
    for place, token in enumerate(tokens):
        chances = tree.logits[PROMPT + tokens[:place]][: len(outputs)].float().softmax(dim=0)
        listed = [*chances.topk(_RIVALS).indices.tolist(), outputs.index(token)]
        rivals.append({names[outputs[index]]: float(chances[index]) for index in listed})
    written = [names[token] for token in tokens]
    return Attended(written, weights, rivals, emissions.features.hop, lead, ended)
