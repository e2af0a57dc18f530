"""Lesson 2: inside the cells."""

from functools import partial

import streamlit as st

from asrcore.decoding.beam import Floats
from asrcore.figures.lessons.memory import fading, gates_and_states
from asrcore.lessons.memory import FADED, gradient_reach, look_inside, plain_rnns, steps_to_fade
from asrcore.networks.build import expect
from asrcore.networks.rnn import CtcRnn
from asrcore.server.work_queue import QUEUE
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.stepper import choose_step
from asrcore.ui.network.cell import show_cell
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.player import player
from asrcore.ui.shared.text import plain


def gate(name: str, peephole_input: str = "") -> str:
    peephole = rf"\\ &\qquad + p_{name} \odot {peephole_input}" if peephole_input else ""
    return rf"{name}_t &= \sigma(W_{name} x_t + U_{name} h_{{t-1}}{peephole})"


MEMORY = (r"g_t &= \tanh(W_g x_t + U_g h_{t-1})", r"c_t &= f_t \odot c_{t-1} + i_t \odot g_t")
OUTPUT = r"h_t &= o_t \odot \tanh c_t"
CELLS = {
    "rnn": ([r"h_t &= \tanh(W x_t + U h_{t-1})"], "No gates: every step rewrites the whole state."),
    "relu-rnn": ([r"h_t &= \max(0, W x_t + U h_{t-1})"], "No gates, and no bound on the state."),
    "lstm": (
        [gate("i"), gate("f"), *MEMORY, gate("o"), OUTPUT],
        "Three gates say what the memory takes in (i), keeps (f) and shows (o). The paper's "
        "equations also have peepholes: train a `peephole-lstm` in the Workbench to see them here.",
    ),
    "peephole-lstm": (
        [gate("i", "c_{t-1}"), gate("f", "c_{t-1}"), *MEMORY, gate("o", "c_t"), OUTPUT],
        "The paper's LSTM: through its peephole p, each gate also sees its own unit's memory.",
    ),
    "gru": (
        [
            gate("z"),
            gate("r"),
            r"\hat h_t &= \tanh(W x_t + r_t \odot U h_{t-1})",
            r"h_t &= z_t \odot h_{t-1} + (1 - z_t) \odot \hat h_t",
        ],
        "One gate keeps the old state (z), and the other lets it shape the new one (r).",
    ),
}


def gates() -> None:
    window = lesson.choose_clip()
    clip, offset = window.clip, window.start
    which_network, which_layer, which_unit = st.columns([3, 2, 3], gap="medium")
    with which_network:
        name = lesson.choose_rnn(False, "Network")
    model, emissions = models.network(name), models.emissions(name, clip)
    network = expect(model.network, CtcRnn)
    with which_layer:
        layers = range(1, len(network.layers) + 1)
        layer = controls.one_of("layer", "Layer", layers, widget=controls.buttons)
    look = partial(look_inside, network, emissions.features.values, layer - 1)
    inside = remember(clip, (models.version(name), "inside", layer), look)
    with which_unit:
        units = inside.values["h"].shape[1]
        label = "Unit, from the slowest to the fastest"
        unit = controls.number("unit", label, 1, max(units, 2), inside.liveliest + 1)
        unit = min(unit, units) - 1

    cell = model.folder.recipe["network"].get("cell", "gru")
    equations, explanation = CELLS[cell]
    picture, notes = lesson.beside()
    with picture:
        show_cell(cell, inside, unit, emissions.hop, offset)
    with notes:
        lesson.equations(*equations)
        st.markdown(f"{explanation} A wire is as thick as its value is large.")
    player(clip, gates_and_states(inside, unit, emissions, offset), f"{name} unit {unit + 1}")
    if half_life := inside.half_life(unit):
        lesson.finding(
            f"At the mean opening of its orange gate, unit {unit + 1} loses half of what it "
            f"holds in {1000 * half_life * emissions.hop:,.0f} ms."
        )
    st.caption(
        "The equations leave out the biases, and the numbers include them. They are computed step "
        f"by step, and their largest gap to the network's own is {inside.difference:.1g}."
    )
    lesson.questions(
        {
            "How must the gates stand for a unit to hold a value unchanged?": (
                "In an LSTM, f = 1 and i = 0: the forget gate is really a keep gate. In a GRU, "
                "z = 1. A simple RNN has no such switch: it must rebuild the value at every step."
            ),
            "Step through a pause, then into a word. When does a gated unit's state jump?": (
                "In the steps at which its orange gate drops, or an LSTM's input gate opens. The "
                "gates read the sound, so the cell chooses when to listen. Then compare unit 1, "
                "which changes least, with the last one."
            ),
        }
    )


def describe(name: str, reach: Floats, hop: float) -> str:
    if faded := steps_to_fade(reach):
        return f"**{plain(name)}** stays under {FADED:.0%} from {faded * hop:.2f} s back."
    earliest = (len(reach) - 1) * hop
    return f"**{plain(name)}** still has {reach[-1]:.0%} at the left edge, {earliest:.2f} s back."


def gradient() -> None:
    window = lesson.choose_clip()
    picture, notes = lesson.beside()
    with notes:
        names = plain_rnns(False)
        chosen = controls.any_of("networks", "Networks", names, names[:3], max_selections=4)
        lesson.equations(
            r"\frac{\partial y_T}{\partial x_t} &= \frac{\partial y_T}{\partial h_T}"
            r"\Big(\prod_{k=t+1}^{T} \frac{\partial h_k}{\partial h_{k-1}}\Big)"
            r"\frac{\partial h_t}{\partial x_t}"
        )
        st.markdown(
            "The answer $y_T$ is the log odds of the likeliest symbol at step $T$. Training can "
            "link it to an earlier sound only through this product, which has a factor for each "
            "step. In a simple RNN the factor is $U$ times each unit's slope: 0 or 1 for a ReLU, "
            "at most 1 for tanh. Along an LSTM's memory it is $f_k$, and a GRU's includes $z_k$: "
            "gates that can stay near 1."
        )
    if not chosen:
        picture.info("Choose a network.")
        return
    outputs = {name: models.emissions(name, window.clip) for name in chosen}
    first, reaches = outputs[chosen[0]], {}
    with picture:
        label, steps = "Time of the answer, T", len(first.log_probs)
        at = choose_step("answer", label, window, steps, 4 * steps // 5, first.hop)
        for name, emissions in outputs.items():
            network, hop = expect(models.network(name).network, CtcRnn), emissions.hop
            step = min(round(at * first.hop / hop), len(emissions.log_probs) - 1)
            with QUEUE.short_turn():
                reach = gradient_reach(network, emissions.features.values, step)
            reaches[name] = reach, hop
        chart(fading(reaches), "fading")
    lesson.finding("  \n".join(describe(name, *reach) for name, reach in reaches.items()))
    lesson.questions(
        {
            "Each factor is 0.8. What is left after a second, which is 33 steps?": (
                "0.8³³, about 0.0006. On this logarithmic axis that is a straight slope. With a "
                "gate at 0.99, 72% would be left. With a factor of 1.2 the gradient would grow "
                "400-fold, which is why training clips it."
            ),
            "Why do all the curves fall alike at first, and part only further back?": (
                "Spelling a letter takes mostly the last half second, and any cell can hold that. "
                "Beyond it the simple RNN's gradient goes on shrinking, while the slowest gated "
                "units carry theirs along. Move T: the reach differs with the answer."
            ),
        }
    )


lesson.run_lesson("cells", {"Gates and states": gates, "The fading gradient": gradient})
