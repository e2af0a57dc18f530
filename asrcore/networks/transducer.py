"""The transducer head (RNN-T; Graves, 2012): a prediction network, and a joiner.

The prediction network is the PPRNN's descendant: an `Elman` network that reads the symbols so far.
The PPRNN corrects a finished stream of phonemes, whereas this one has its say before each symbol.

P(symbol | step t, u symbols written) = softmax(W tanh(encoded[t] + predicted[u]) + b)
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from asrcore.networks.elman import Elman
from asrcore.networks.layers import Dropout


class Transducer(nn.Module):
    """Label 0 is the blank, which moves on to the next step. It also starts every text."""

    def __init__(self, inputs: int, outputs: int, units: int, width: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, width)
        self.predictor = Elman(outputs, units, width, cell="lstm")
        self.dropout = Dropout(dropout)
        self.output = nn.Linear(width, outputs)
        with torch.no_grad():  # about half of all moves are blanks
            self.output.bias[0] = math.log(outputs)

    def predict(self, texts: Tensor) -> Tensor:
        """Return (batch, symbols + 1, width): the prediction after 0, 1, 2... of the symbols."""
        return self.dropout(self.predictor(pad(texts, (1, 0)))[0])

    def join(self, encoded: Tensor, predicted: Tensor) -> Tensor:
        """Return the log probabilities of the labels. `encoded` comes from `project`."""
        return self.output(torch.tanh(encoded + predicted)).float().log_softmax(dim=-1)

    def expect(self, predicted: Tensor) -> Tensor:
        """Return the log probabilities of labels 1 and up, as they are with no sound at all.

        This is the internal language model of Meng et al. (2021).
        """
        return self.output(torch.tanh(predicted))[..., 1:].float().log_softmax(dim=-1)
