"""The step-by-step cells against torch's, and the peepholes against the paper's equations."""

import math

import pytest
import torch

from asrcore.networks.cells import Lstm, step_by_step
from asrcore.networks.layers import CELLS
from asrcore.networks.rnn import CtcRnn


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("kind", ["rnn", "relu-rnn", "lstm", "gru"])
def test_outputs_and_gradients_equal_torchs(kind):
    theirs = CELLS[kind](5, 7).double()
    x = torch.randn(3, 20, 5, dtype=torch.double, requires_grad=True)
    results = []
    for cell in (theirs, step_by_step(theirs)):
        outputs, _ = cell(x)
        gradients = torch.autograd.grad(outputs.sin().sum(), [x, *theirs.parameters()])
        results.append([outputs, *gradients])
    torch.testing.assert_close(*results)


def test_peepholes_show_two_gates_the_old_memory_and_the_output_gate_the_new():
    cell = Lstm(1, 1, peepholes=True).requires_grad_(False)
    for weights in cell.parameters():
        weights.zero_()
    cell.W.weight.fill_(1)
    cell.peepholes.copy_(torch.tensor([[1.0], [-2.0], [3.0]]))
    before = {"h": torch.zeros(1, 1), "c": torch.full((1, 1), 0.4)}
    _, after = cell(torch.full((1, 1, 1), 0.5), before)

    def sigmoid(a):
        return 1 / (1 + math.exp(-a))

    c = sigmoid(0.5 - 2 * 0.4) * 0.4 + sigmoid(0.5 + 0.4) * math.tanh(0.5)
    assert after["c"].item() == pytest.approx(c)
    assert after["h"].item() == pytest.approx(sigmoid(0.5 + 3 * c) * math.tanh(c))


def test_a_peephole_network_learns_its_peepholes_and_streams():
    network = CtcRnn(4, 29, "peephole-lstm", layers=2, units=12, stack=2, dropout=0.0)
    features, text = torch.randn(1, 30, 4), torch.tensor([[5, 9, 9, 1, 7]])
    optimiser = torch.optim.Adam(network.parameters(), 0.05)
    for _ in range(40):
        log_probs = network(features).heads["letters"].transpose(0, 1)
        loss = torch.nn.functional.ctc_loss(log_probs, text, [15], [5])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    assert loss < 0.1
    assert all(layer.forwards.peepholes.abs().amax(1).min() > 0.01 for layer in network.layers)

    state, parts = None, []
    for chunk in features.split(7, dim=1):
        heads, _, state = network.eval()(chunk, state=state)
        parts.append(heads["letters"])
    torch.testing.assert_close(torch.cat(parts, dim=1), network(features).heads["letters"])
