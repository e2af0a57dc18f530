"""Train a transducer head beside the CTC heads of the same network.

The letter head's forced alignment says where in the transducer's grid the text lies, so the joiner
runs on a narrow band around that path only (Mahadeokar et al., 2021).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import nll_loss
from torch.nn.utils.rnn import pad_sequence

from asrcore.decoding.forced_alignment import force_align
from asrcore.decoding.transducer import transducer_search
from asrcore.decoding.transducer_loss import Band, transducer_losses
from asrcore.errors import InputError
from asrcore.language.error_rates import ErrorCounts, compare_texts
from asrcore.networks.layers import Output
from asrcore.networks.stream_rnn import UPSAMPLE, StreamRnn
from asrcore.training.audio_cache import Pcm
from asrcore.training.metrics import Scores
from asrcore.training.tasks.ctc import CtcOptions, CtcTask
from asrcore.training.tasks.speech import BatchOutput
from asrcore.training.tasks.task import BatchLoss

BEHIND, AHEAD = 6, 3  # letters by which the transducer may trail or lead the letter head
# Nats for each letter. A network that knows only how common each letter is loses about 5, and its
# alignments would teach the transducer wrong times. So a row counts once it is below this.
TRUSTED_LOSS = 3.0


@dataclass(frozen=True)
class TransducerOptions(CtcOptions):
    transducer_weight: float = 1.0
    next_letter_weight: float = 0.2  # of the prediction network's loss on the text alone


class TransducerTask(CtcTask):
    options_class = TransducerOptions
    options: TransducerOptions
    _output: Output  # of the latest batch, so that all losses share one pass

    @property
    def stream_rnn(self) -> StreamRnn:
        if not isinstance(self.network, StreamRnn):
            raise InputError("task.transducer_weight: this network has no transducer head")
        return self.network

    def forward_batch(self, pcms: Sequence[Pcm]) -> BatchOutput:
        result = super().forward_batch(pcms)
        self._output = result.output
        return result

    def compute_loss(self, rows: Sequence[int]) -> BatchLoss:
        ctc = super().compute_loss(rows)
        output, transducer = self._output, self.stream_rnn.transducer
        letters = [self.clips[row].target.letters for row in rows]
        texts = [torch.tensor(text, dtype=torch.long) for text in letters]
        padded = pad_sequence(texts, batch_first=True).to(self.device)
        written, trusted = self._place_band(output, letters)

        with self.autocast():
            encoded = transducer.project(output.state.encoded)  # (batch, steps, width)
            predicted = transducer.predict(padded)  # (batch, letters + 1, width)
            log_probs = transducer.join(encoded[:, :, None], _at_points(predicted, written))
            expected = transducer.expect(predicted[:, :-1])
        band = Band.of(log_probs, padded, written)
        symbols = torch.tensor([len(text) for text in letters])
        # A row that is not trusted stays in the graph, so every weight has a gradient on each rank.
        loss = (transducer_losses(band, self._layer_steps(output), symbols) * trusted).sum()
        following = (padded * trusted[:, None]).flatten() - 1  # `expected` leaves the blank out
        next_letter = nll_loss(expected.flatten(0, 1), following, ignore_index=-1, reduction="sum")

        total = ctc.total + self.options.transducer_weight * loss
        total = total + self.options.next_letter_weight * next_letter
        metrics = ctc.metrics | {
            "transducer_loss": (loss.detach(), trusted.sum()),
            "next_letter_loss": (next_letter.detach(), (following >= 0).sum()),
        }
        return replace(ctc, total=total, metrics=metrics)

    def validate(self) -> Scores:
        """Return CTC's scores, and the error rates of the transducer when decoded greedily."""
        characters, words = ErrorCounts(), ErrorCounts()
        for clips in self.validation_batches():
            output = self.forward_batch([clip.pcm for clip in clips]).output
            rows = zip(clips, output.state.encoded, self._layer_steps(output), strict=True)
            for clip, encoded, steps in rows:
                best = transducer_search(self.stream_rnn.transducer, encoded[:steps], width=1)
                errors = compare_texts(clip.target.text, self.alphabet.decode(best.labels))
                characters, words = characters + errors.characters, words + errors.words
        scores = super().validate()
        scores["valid"] |= {"transducer_cer": characters.rate, "transducer_wer": words.rate}
        return scores

    def _layer_steps(self, output: Output) -> Tensor:
        """Return how many steps of each row the transducer reads."""
        return (output.lengths + self.stream_rnn.delay + UPSAMPLE - 1) // UPSAMPLE

    def _place_band(self, output: Output, texts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Return the band's points (batch, steps, points), and which rows can be trusted."""
        log_probs = output.heads["letters"].detach().cpu().numpy()
        # The last output step that each step of the layers gives.
        until = UPSAMPLE * np.arange(1, output.state.encoded.shape[1] + 1) - 1
        until -= self.stream_rnn.delay
        counts, trusted = zip(
            *(
                _letters_written(row[:length], text, until)
                for row, length, text in zip(log_probs, output.lengths.tolist(), texts, strict=True)
            ),
            strict=True,
        )
        first = torch.from_numpy(np.stack(counts) - BEHIND).clamp(min=0)
        written = first[..., None] + torch.arange(BEHIND + 1 + AHEAD)
        return written.to(self.device), torch.tensor(trusted, device=self.device)


def _letters_written(
    log_probs: NDArray[np.float32], text: Sequence[int], until: NDArray[np.int64]
) -> tuple[NDArray[np.int64], bool]:
    """Return how many letters CTC has written by each of these steps, and whether to trust that."""
    alignment = force_align(log_probs, text) if np.isfinite(log_probs).all() else None
    if alignment is None:  # it was sped up past what its text needs, or half precision overflowed
        return np.full(len(until), len(text)), False
    starts = [start for start, _ in alignment.spans()]
    trusted = not text or -alignment.log_prob < TRUSTED_LOSS * len(text)
    return np.searchsorted(starts, until, side="right"), trusted


def _at_points(predicted: Tensor, written: Tensor) -> Tensor:
    """Return the prediction at each point of the band, as (batch, steps, points, width)."""
    batch, positions, _ = predicted.shape
    row_starts = positions * torch.arange(batch, device=written.device)[:, None, None]
    rows = (row_starts + written.clamp(max=positions - 1)).flatten()
    # Many points share a prediction, and their gradients must add up in single precision.
    taken = predicted.float().flatten(0, 1).index_select(0, rows)
    return taken.unflatten(0, written.shape).to(predicted.dtype)
