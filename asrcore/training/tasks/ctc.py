"""Learn to spell, and with a second head to pronounce, from text without times."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from asrcore.corpora.corpus import Utterance
from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.decoding.greedy import greedy_text
from asrcore.language.alphabet import CTC_PHONEMES, ENGLISH_LETTERS, SPACE
from asrcore.language.error_rates import ErrorCounts, compare_texts
from asrcore.language.lexicon import pronounce
from asrcore.language.normaliser import as_spoken
from asrcore.networks.layers import Output
from asrcore.training.tasks.speech import Clip, SpeechOptions, SpeechTask, UnusableError
from asrcore.training.tasks.task import Measured, Scores

PHONEME_INDEX = {label: i for i, label in enumerate(CTC_PHONEMES)}

# Which target each head learns, and how much its loss counts.
HEADS = {
    "letters": ("letters", 1.0),
    "phonemes": ("phonemes", 1.0),
    "early phonemes": ("phonemes", 0.5),
}


@dataclass(frozen=True)
class CtcOptions(SpeechOptions):
    # The paper averages over utterances, which makes batches of long ones pull hardest.
    loss_per_utterance: bool = False
    start_from_priors: bool = False


@dataclass(frozen=True)
class Target:
    text: str = ""
    letters: Sequence[int] = ()
    phonemes: Sequence[int] = ()


class CtcTask(SpeechTask):
    Options = CtcOptions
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
    def begin(self) -> None:
        """Set each output's bias to how common its label is.

        Batch norm gives the last layer a mean of zero, so only the bias can say "mostly blank".
        Left to the optimiser that takes a thousand steps, and the layers twist to make up for it.
        """
        if not self.settings.start_from_priors:
            return
        steps = sum(clip.seconds for clip in self.clips) / self.front_end.hop / self.network.stride
        for name, head in self.network.named_children():
            if name in HEADS:
                said = [label for c in self.clips for label in getattr(c.target or Target(), name)]
                counts = torch.tensor(said).long().bincount(minlength=len(head.bias)) + 1.0
                counts[0] = max(steps - len(said), 1)
                head.bias.copy_(counts.log() - counts.log().mean())

    def measure(self, rows: Sequence[int]) -> Measured:
        clips = [self.clips[row] for row in rows]
        output = self.hear([clip.pcm for clip in clips]).output
        losses = {head: _losses(output, head, clips) for head in output.heads}
        total = torch.stack([HEADS[head][1] * loss.sum() for head, loss in losses.items()]).sum()
        weight = len(clips) if self.settings.loss_per_utterance else int(output.lengths.sum())

        spoken = torch.tensor([clip.target is not None for clip in clips], device=self.device)
        letters, count = losses["letters"].detach() * spoken, spoken.sum()
        return Measured(
            total,
            weight,
            sum(clip.seconds for clip in clips if clip.target),
            {"loss": (letters.sum(), count), "loss_squared": (letters.square().sum(), count)},
        )

    def validate(self) -> Scores:
        results = []
        for clips in self.validation_batches():
            output = self.hear([clip.pcm for clip in clips]).output
            losses = _losses(output, "letters", clips).tolist()
            log_probs = output.heads["letters"].cpu().numpy()
            for clip, loss, row, steps in zip(
                clips, losses, log_probs, output.lengths, strict=True
            ):
                errors = compare_texts(clip.target.text, greedy_text(row[:steps], self.alphabet))
                results.append((clip.seconds, loss, errors.characters, errors.words))
        splits = {"valid": results, "valid-10s": [r for r in results if r[0] <= 10]}
        return {split: _scores(part) for split, part in splits.items() if part}


def _losses(output: Output, head: str, clips: Sequence[Clip]) -> Tensor:
    """Each utterance's CTC loss in nats. One sped up past what its text needs counts as zero."""
    targets = [getattr(clip.target or Target(), HEADS[head][0]) for clip in clips]
    return ctc_losses(output.heads[head], targets, output.lengths, zero_infinity=True)


def _scores(results: list[tuple[float, float, ErrorCounts, ErrorCounts]]) -> dict[str, float]:
    _, losses, letters, words = zip(*results, strict=True)
    return {
        "loss": sum(losses) / len(losses),
        "loss_squared": sum(loss**2 for loss in losses) / len(losses),
        "cer": sum(letters, ErrorCounts()).rate,
        "wer": sum(words, ErrorCounts()).rate,
    }
