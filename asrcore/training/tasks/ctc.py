"""Train letters, and on a second head phonemes, with the CTC loss (Graves et al., 2006).

CTC needs only each utterance's text, and no times.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from asrcore.corpora.corpus import Corpus, Utterance, spread
from asrcore.corpora.examples import example_clips
from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.decoding.greedy import greedy_text
from asrcore.language.alphabet import (
    CTC_PHONEMES,
    ENGLISH,
    ENGLISH_LETTERS,
    SPACE,
    Alphabet,
    is_letter,
)
from asrcore.language.error_rates import ErrorCounts, compare_texts
from asrcore.language.identification import require_english
from asrcore.language.lexicon import pronounce
from asrcore.language.normaliser import as_spoken
from asrcore.networks.layers import Output
from asrcore.recognition.word_search import language_model
from asrcore.recognition.word_search.language_model_training import build_language_model
from asrcore.training.audio_cache import Pcm
from asrcore.training.metrics import Scores
from asrcore.training.recipe import Recipe
from asrcore.training.tasks.speech import Clip, SpeechOptions, SpeechTask, UnusableError
from asrcore.training.tasks.task import BatchLoss, Sources

PHONEME_INDEX = {label: i for i, label in enumerate(CTC_PHONEMES)}

HEAD_WEIGHTS = {"letters": 1.0, "phonemes": 1.0, "early phonemes": 0.5}  # in the total loss


@dataclass(frozen=True)
class CtcOptions(SpeechOptions):
    # The paper averages over utterances, which gives long ones the largest gradients.
    loss_per_utterance: bool = False
    start_from_priors: bool = False


@dataclass(frozen=True)
class Target:
    text: str = ""
    letters: Sequence[int] = ()
    phonemes: Sequence[int] = ()

    def labels(self, head: str) -> Sequence[int]:
        return self.letters if head == "letters" else self.phonemes


@dataclass(frozen=True)
class Validated:
    """The greedy decoder's result on one validation clip."""

    seconds: float
    loss: float
    characters: ErrorCounts
    words: ErrorCounts


class CtcTask(SpeechTask[CtcOptions, Target]):
    options_class = CtcOptions
    no_speech_target = Target()
    alphabet = ENGLISH_LETTERS
    english_only = False

    def __init__(self, recipe: Recipe, sources: Sources, device: torch.device) -> None:
        super().__init__(recipe, sources, device)
        phoneme_head = dict(self.network.named_children()).get("phonemes")
        if phoneme_head and not self.is_english:
            phoneme_head.requires_grad_(False)

    @property
    def is_english(self) -> bool:
        """Whether the English rules, phonemes and language model apply."""
        return self.alphabet.language == ENGLISH

    def choose_alphabet(self, corpora: Sequence[Corpus], sources: Sources) -> Alphabet:
        """Return the English letters, or for another language those of its training text."""
        language, parents = sources.language, sources.parents_alphabet
        if language is None:
            for corpus in corpora:
                require_english((u.text for u in spread(corpus.utterances, 1000)), corpus.name)
        if language is None or language == ENGLISH:
            return self.alphabet
        texts = [as_spoken(u.text, language) for corpus in corpora for u in corpus.utterances]
        alphabet = Alphabet.from_texts(texts, language)
        # A minute of one voice lacks some letters of its language, which the parent still knows.
        return parents.extended(alphabet) if parents and parents.language == language else alphabet

    def target(self, utterance: Utterance, steps: int) -> Target:
        text = as_spoken(utterance.text, self.alphabet.language)
        unknown = "".join(sorted(self.alphabet.unknown(text)))
        if unknown and self.is_english:
            raise UnusableError(f"letters outside the alphabet: {unknown}")
        if not all(map(is_letter, unknown)):
            raise UnusableError(f"numerals or signs that are not spelled out: {unknown}")
        # A doubled letter needs a blank between its halves.
        if len(text) + sum(a == b for a, b in pairwise(text)) > steps:
            raise UnusableError("too short for its text")
        phonemes = []
        if self.is_english and "phonemes" in dict(self.network.named_children()):
            phonemes = [PHONEME_INDEX[p] for word in pronounce(text) for p in (SPACE, *word)][1:]
        # Validation speech may hold letters that the training text lacks. They count as errors.
        spelled = "".join(letter for letter in text if letter not in unknown) if unknown else text
        return Target(text, self.alphabet.encode(spelled), phonemes)

    def write_extras(self, folder: Path) -> None:
        """Write a language model of the training text, since the shipped one is English."""
        texts = [clip.target.text for clip in self.clips]
        if not self.is_english and any(texts) and not (folder / language_model.FILE).exists():
            build_language_model(texts, language=self.alphabet.language).save(folder)

    @torch.no_grad()
    def initialise(self) -> None:
        """Set each output's bias to how common its label is.

        Batch norm gives the last layer a mean of zero, so only the bias can say "mostly blank".
        Left to the optimiser that takes a thousand steps, and distorts the layers below.
        """
        if not self.options.start_from_priors:
            return
        steps = sum(clip.seconds for clip in self.clips) / self.front_end.hop / self.stride
        for name, head in self.network.named_children():
            if name in HEAD_WEIGHTS:
                bias = head.get_parameter("bias")
                labels = [label for clip in self.clips for label in clip.target.labels(name)]
                counts = torch.tensor(labels).long().bincount(minlength=len(bias)) + 1.0
                counts[0] = max(steps - len(labels), 1)  # every other step is a blank
                bias.copy_(counts.log() - counts.log().mean())

    def compute_loss(self, rows: Sequence[int]) -> BatchLoss:
        clips = [self.clips[row] for row in rows]
        output = self.forward_batch([clip.pcm for clip in clips]).output
        heads = output.heads if self.is_english else ["letters"]
        losses = {head: _losses(output, head, clips) for head in heads}
        total = torch.stack([HEAD_WEIGHTS[head] * losses[head].sum() for head in losses]).sum()
        weight = len(clips) if self.options.loss_per_utterance else int(output.lengths.sum())

        # The curves show the letter head on speech only, as validation does.
        has_speech = torch.tensor([clip.has_speech for clip in clips], device=self.device)
        shown, count = losses["letters"].detach() * has_speech, has_speech.sum()
        return BatchLoss(
            total,
            weight,
            sum(clip.seconds for clip in clips if clip.has_speech),
            {"loss": (shown.sum(), count), "loss_squared": (shown.square().sum(), count)},
        )

    def validate(self) -> Scores:
        results = []
        for clips in self.validation_batches():
            output = self.forward_batch([clip.pcm for clip in clips]).output
            losses = _losses(output, "letters", clips).tolist()
            log_probs = output.heads["letters"].cpu().numpy()
            for row, clip in enumerate(clips):
                hypothesis = greedy_text(log_probs[row, : output.lengths[row]], self.alphabet)
                errors = compare_texts(clip.target.text, hypothesis, self.alphabet.language)
                results.append(
                    Validated(clip.seconds, losses[row], errors.characters, errors.words)
                )
        splits = {"valid": results, "valid-10s": [r for r in results if r.seconds <= 10]}
        return {split: _scores(part) for split, part in splits.items() if part}

    def example_log_probs(self) -> Tensor | None:
        if not self.is_english:  # as the example clip is
            return None
        return self.forward_batch([self._example]).output.heads["letters"][0]

    @cached_property
    def _example(self) -> Pcm:
        return (example_clips()[0].read().samples * 32767).astype(np.int16)


def _losses(output: Output, head: str, clips: Sequence[Clip[Target]]) -> Tensor:
    """Return each clip's CTC loss in nats, or zero if it was sped up past what its text needs."""
    targets = [clip.target.labels(head) for clip in clips]
    return ctc_losses(output.heads[head], targets, output.lengths, zero_infinity=True)


def _scores(results: list[Validated]) -> dict[str, float]:
    return {
        "loss": sum(result.loss for result in results) / len(results),
        "loss_squared": sum(result.loss**2 for result in results) / len(results),
        "cer": sum((result.characters for result in results), ErrorCounts()).rate,
        "wer": sum((result.words for result in results), ErrorCounts()).rate,
    }
