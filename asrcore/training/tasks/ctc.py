"""Train letters, and on a second head phonemes, with the CTC loss (Graves et al., 2006).

CTC needs only each utterance's text, and no times.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.examples import example_clips
from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.decoding.greedy import greedy_text
from asrcore.language.alphabet import CTC_PHONEMES, ENGLISH_LETTERS, SPACE
from asrcore.language.error_rates import ErrorCounts, compare_texts
from asrcore.language.lexicon import pronounce
from asrcore.language.normaliser import as_spoken
from asrcore.networks.layers import Output
from asrcore.training.audio_cache import Pcm
from asrcore.training.metrics import Scores
from asrcore.training.tasks.speech import Clip, SpeechOptions, SpeechTask, UnusableError
from asrcore.training.tasks.task import BatchLoss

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

    def target(self, utterance: Utterance, steps: int) -> Target:
        text = as_spoken(utterance.text)
        if foreign := self.alphabet.unknown(text):
            raise UnusableError(f"letters outside the alphabet: {''.join(sorted(foreign))}")
        # A doubled letter needs a blank between its halves.
        if len(text) + sum(a == b for a, b in pairwise(text)) > steps:
            raise UnusableError("too short for its text")
        phonemes = []
        if "phonemes" in dict(self.network.named_children()):
            phonemes = [PHONEME_INDEX[p] for word in pronounce(text) for p in (SPACE, *word)][1:]
        return Target(text, self.alphabet.encode(text), phonemes)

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
        losses = {head: _losses(output, head, clips) for head in output.heads}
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
                errors = compare_texts(clip.target.text, hypothesis)
                results.append(
                    Validated(clip.seconds, losses[row], errors.characters, errors.words)
                )
        splits = {"valid": results, "valid-10s": [r for r in results if r.seconds <= 10]}
        return {split: _scores(part) for split, part in splits.items() if part}

    def example_log_probs(self) -> Tensor:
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
