"""Whisper's decoder as the joint search's predictor."""

from collections.abc import Sequence

import torch
from torch import Tensor

from asrcore.decoding.attention.ctc_prefix import Choices
from asrcore.decoding.attention.search import Hypothesis, Prediction
from asrcore.decoding.greedy import Span
from asrcore.errors import InputError
from asrcore.language.whisper_tokens import (
    END,
    ENGLISH,
    LANGUAGES,
    PROMPT,
    START,
    EnglishPieces,
)
from asrcore.networks.precision import has_bfloat16, use_bfloat16
from asrcore.networks.whisper import WhisperFile
from asrcore.networks.whisper_decoder import TokenTree, WhisperDecoder
from asrcore.pretrained import WhisperWeights
from asrcore.recognition.attention.draft import Drafter
from asrcore.recognition.attention.spelling import spellings_of

CANDIDATES = 5  # tokens that CTC judges at each place
_CANDIDATE_MARGIN = 2.5  # nats behind the likeliest
# On a clip without its padding Whisper is slow to stop, so ending may never cost more than this.
_END_COST_AFTER_SENTENCE, _END_COST = 2.0, 8.0


class EnglishDecoder:
    """Whisper's decoder, with only the outputs that we read."""

    def __init__(self, weights: WhisperWeights, device: torch.device) -> None:
        if (vocabulary := weights.vocabulary()) is None:
            raise InputError("Whisper's vocabulary is missing: asrcore download whisper-encoder")
        self.pieces = EnglishPieces(vocabulary)
        self.text_tokens = [END, *self.pieces.texts]
        languages = range(ENGLISH, ENGLISH + len(LANGUAGES))
        outputs = [*self.text_tokens, *languages]
        self.network = WhisperDecoder(WhisperFile(weights.source), outputs).to(device)
        if has_bfloat16(device):
            use_bfloat16(self.network, packed=True)


class WhisperPredictor:
    """Predicts the tokens of one piece of sound."""

    def __init__(self, decoder: EnglishDecoder, encoded: Tensor, greedy: Sequence[Span]) -> None:
        self.pieces, self._outputs = decoder.pieces, decoder.text_tokens
        self.tree = TokenTree(decoder.network, encoded)
        self._drafter = Drafter(self.pieces, greedy)

    def predict(self, hypotheses: Sequence[Hypothesis]) -> list[Prediction]:
        unknown = (h for h in hypotheses if PROMPT + h.tokens not in self.tree.logits)
        self.tree.grow([self._drafter.extend(PROMPT + h.tokens, h.ctc.reached) for h in unknown])
        self._drafter.revise(self._likeliest_after)
        return [self._prediction(hypothesis.tokens) for hypothesis in hypotheses]

    def spellings(self, token: int) -> Sequence[Choices]:
        return spellings_of(self.pieces.texts[token])

    def languages(self) -> dict[str, float]:
        """Return each language's probability. Call it after the search."""
        logits = self.tree.logits[(START,)][len(self._outputs) :].float()
        return dict(zip(LANGUAGES, logits.softmax(dim=0).tolist(), strict=True))

    def _prediction(self, tokens: tuple[int, ...]) -> Prediction:
        logits = self.tree.logits[PROMPT + tokens][: len(self._outputs)]
        log_probs = logits.float().log_softmax(dim=0)
        values, places = (top.tolist() for top in log_probs[1:].topk(CANDIDATES))
        likely = {
            self._outputs[1 + place]: value
            for place, value in zip(places, values, strict=True)
            if value > values[0] - _CANDIDATE_MARGIN
        }
        most_cost = _END_COST_AFTER_SENTENCE if self._ends_sentence(tokens) else _END_COST
        return Prediction(likely, max(float(log_probs[0]), -most_cost))

    def _likeliest_after(self, sequence: tuple[int, ...]) -> str:
        place = self.tree.logits[sequence][: len(self._outputs)].float().numpy(force=True).argmax()
        return self.pieces.texts.get(self._outputs[place], "")

    def _ends_sentence(self, tokens: tuple[int, ...]) -> bool:
        return bool(tokens) and self.pieces.texts[tokens[-1]][-1] in ".?!"
