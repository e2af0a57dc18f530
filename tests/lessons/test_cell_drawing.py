"""Lesson 2's drawing of a cell shows the arithmetic that the network does."""

import math
import re
from xml.etree import ElementTree

import pytest
import torch

from asrcore.figures.lessons.cell import circuit
from asrcore.lessons.memory import look_inside
from asrcore.networks.layers import CELLS
from asrcore.networks.rnn import CtcRnn


@pytest.mark.parametrize("cell", CELLS)
def test_the_sums_under_a_cell_come_out_and_every_wire_has_a_value(cell):
    torch.manual_seed(0)
    network = CtcRnn(4, 29, cell, layers=1, units=6).eval().requires_grad_(False)
    for weights in network.layers.parameters():  # peepholes start at zero
        weights.normal_(0, 0.4)
    inside = look_inside(network, torch.randn(60, 4).numpy(), 0)
    wires, (svg, sums) = inside.wires(inside.liveliest), circuit(cell)
    for node in ElementTree.fromstring(svg).iter():
        assert all(name in wires for key, name in node.items() if key.startswith("data-"))
    assert ("peephole" in svg) == (cell == "peephole-lstm")
    for step in range(20):
        now = {name: repr(float(values[step])) for name, values in wires.items()}
        for line in sums:
            filled = "".join(now.get(part, part) for part in re.split("[{}]", line))
            _, terms, result = filled.replace("×", "*").split(" = ")
            assert eval(terms, {"tanh": math.tanh}) == pytest.approx(float(result), abs=1e-5)
