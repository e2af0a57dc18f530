"""Lesson 8: what the layers learn."""

from operator import attrgetter

import streamlit as st

from asrcore.figures.lessons.probe import (
    CLASS_COLOURS,
    accuracy_bars,
    accuracy_curves,
    frames_figure,
)
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.lessons.network.subjects import FRONT_END
from asrcore.lessons.probe import FRAME_SECONDS, MFCCS, Probed, is_clearly_better, probed_layers
from asrcore.pretrained import WHISPER_HOURS
from asrcore.recognition.models import model_info
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.probing import ALIGNER, Outcome, Speech, labelled_speech, run_probes
from asrcore.ui.network.subjects import open_subject
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.reference import ask_reference
from asrcore.ui.shared.text import plain

VIEWS = {"By phoneme": attrgetter("by_probe"), "By variance": attrgetter("by_variance")}
ACCURACY = attrgetter("accuracy")


def choose_view() -> str:
    return controls.one_of(
        "view",
        "The picture's two directions",
        VIEWS,
        widget=controls.buttons,
        help="By phoneme: those that parted the phonemes most in the probe's own clips. "
        "By variance: the first two principal components, which use no labels at all.",
    )


def show_frames(layer: Probed, view: str, speech: Speech, key: str, height: int) -> None:
    chart(frames_figure(VIEWS[view](layer), layer, speech.labels, speech.start, height), key)


def show_colours() -> None:
    keys = (f'<span><span style="color:{c}">●</span> {k}</span>' for k, c in CLASS_COLOURS.items())
    st.html(f'<p class="asr-key">{"".join(keys)}</p>')


def explain_method(speech: Speech, outcome: Outcome) -> None:
    probes = outcome.probes
    st.caption(
        f"A dot is {1000 * FRAME_SECONDS:.0f} ms of speech; silence is left out. The probes learnt "
        f"from {probes.frames * FRAME_SECONDS:.0f} s of other, synthesised clips. The dotted "
        f"baseline, {outcome.baseline:.0%}, always guesses their commonest phoneme, "
        f"{FRAME_PHONES[probes.commonest]}. The 95% intervals are wide, since this clip has only "
        f"{speech.labels.segments.max() + 1} phonemes. With more speech to learn from, every layer "
        "would score higher, so read the shape and not the height. "
        f"The frames are model-labelled: {ALIGNER} "
        f"made a forced alignment with the English phonemes of {speech.reference.source}"
    )


def one_network() -> None:
    window = lesson.choose_clip()
    picture, notes = lesson.beside()
    speech = labelled_speech(window, ask_reference(window))
    with notes:
        name = models.choose_model(default="bigru", scope=Scope("lessons"), label="Network")
        view = choose_view()
        lesson.equations(
            r"\hat y_t &= \arg\max_k\ (w_k \cdot h_t + b_k)",
            r"w_k &= \Sigma^{-1} \mu_k",
            r"b_k &= \log p_k - \tfrac12 w_k \cdot \mu_k",
        )
        st.markdown(
            "A **probe** guesses the phoneme $k$ from one step $h_t$ of a layer. It knows only "
            r"each phoneme's mean $\mu_k$ and share $p_k$, and their common spread $\Sigma$. So "
            "when it succeeds, the layer has done the work."
        )
    outcome = run_probes(name, speech)
    layers = {layer.title: layer for layer in outcome.layers}
    with picture:
        scope = Scope(f"probed layers of {name}")
        title = controls.one_of("layer", "Layer", layers, widget=st.select_slider, scope=scope)
        left, right = st.columns([1.5, 1])
        with left:
            show_frames(layers[title], view, speech, "frames", height=330)
            show_colours()
        with right:
            chart(accuracy_bars(outcome.layers, layers[title], outcome.baseline), "accuracy")
        mfccs, best = layers[MFCCS], max(outcome.layers[1:], key=ACCURACY, default=layers[MFCCS])
        told = (
            f"From the MFCCs the probe names {mfccs.accuracy:.0%} of the frames rightly, and from "
            f"**{plain(best.title)}** {best.accuracy:.0%}."
        )
        if not is_clearly_better(best, mfccs, speech.labels):
            told += " On this clip that is no clear gain. Try a longer one."
        elif is_clearly_better(best, top := outcome.layers[-1], speech.labels):
            told += f" From the last layer it names only {top.accuracy:.0%}."
        lesson.finding(told)
    explain_method(speech, outcome)
    lesson.questions(
        {
            "Nobody told the network when each phoneme is said. Why do they draw apart?": (
                "To spell a word in any voice, it must keep what tells sounds apart and drop the "
                "pitch, the loudness and the room. Phonemes are nearly what is left. A layer adds "
                "no information: it puts what was there into a form that is easier to read."
            ),
            "Choose gru. Why can its last layer do worse than the one before?": (
                "CTC asks the last layer for a blank at most steps, and for each letter once. "
                "With one direction the letter also comes late. So at a given moment that layer "
                "says little about the sound of that moment."
            ),
            "Why not fit the probe on half of this clip's frames, picked at random?": (
                "Each test frame would have a near copy in the other half, 20 ms away. With "
                "hundreds of units the probe could learn those by heart, and even a layer with "
                "random weights would look good."
            ),
        }
    )


def pretrained_layers(name: str, outcome: Outcome) -> list[Probed]:
    """Return the MFCCs and the layers of a model's pretrained encoder, without ours above it."""
    main = probed_layers(open_subject(name).blueprint)
    return [
        it for it in outcome.layers if it.title == MFCCS or main[it.title][0].parent == FRONT_END
    ]


def two_networks() -> None:
    window = lesson.choose_clip()
    picture, notes = lesson.beside()
    speech = labelled_speech(window, ask_reference(window))
    names = models.ready_models("ctc")
    pretrained = [name for name in names if model_info(name).needs]
    with notes:
        scratch = [name for name in names if name not in pretrained]
        name = models.choose_model(scratch, "from-scratch", "conv-rnn", "From scratch")
        view = choose_view()
        lesson.equations(r"\text{accuracy} &= \frac1T \sum_{t=1}^T\ [\hat y_t = y_t]")
        hours = model_info(name).hours
        amount = f"{round(hours, 1):g} hours of" if hours else "little"
        st.markdown(
            f"**{plain(name)}** learnt from {amount} "
            f"speech. Whisper's encoder learnt from {WHISPER_HOURS:,} hours in many languages, "
            "to serve a decoder that writes whole words."
        )
    outcome = run_probes(name, speech)
    networks = {name: outcome.layers}
    if pretrained:
        whisper = pretrained[0]
        networks["Whisper's encoder"] = pretrained_layers(whisper, run_probes(whisper, speech))
    else:
        picture.info("To add Whisper's encoder, run `asrcore download whisper-encoder`.")
    with picture:
        deepest = max(max(map(len, networks.values())) - 1, 1)
        depth = controls.number("depth", "Depth", 0, deepest, min(6, deepest))
        chart(accuracy_curves(networks, depth, outcome.baseline), "accuracy")
        sides = zip(st.columns(len(networks)), networks.items(), strict=True)
        for side, (column, (network, layers)) in enumerate(sides):
            layer = layers[min(depth, len(layers) - 1)]
            with column.container(gap="xxsmall"):
                st.markdown(f"**{plain(network)}**  \n{plain(layer.title)}: {layer.accuracy:.0%}")
                show_frames(layer, view, speech, f"frames-{side}", height=260)
        show_colours()
    if pretrained:
        with notes:
            lesson.finding(compare(networks, speech))
    explain_method(speech, outcome)
    lesson.questions(
        {
            "Whisper has heard thousands of times more speech. Why is its lead not huge?": (
                "The probe asks only for phonemes, and a small network can learn those. Some of "
                "ours are even trained to write them. What more speech buys is mostly strength "
                "against accents, noise and rare words, which the Leaderboard shows."
            ),
            "The curve often falls in Whisper's last layers. Have they lost the phonemes?": (
                "Mostly not. Fitted on minutes of real speech, the same probe scores higher at "
                "every layer, and that fall nearly goes. Those layers hold more besides, which "
                "misleads a probe with few examples. A probe's score is only a lower bound."
            ),
        }
    )


def compare(networks: dict[str, list[Probed]], speech: Speech) -> str:
    best = {name: max(layers, key=ACCURACY) for name, layers in networks.items()}
    ahead, behind = sorted(best, key=lambda name: -best[name].accuracy)
    told = (
        f"The best layer of **{plain(ahead)}** gives {best[ahead].accuracy:.0%}, and that of "
        f"**{plain(behind)}** {best[behind].accuracy:.0%}."
    )
    if is_clearly_better(best[ahead], best[behind], speech.labels):
        return f"{told} On this clip that is a clear lead."
    return f"{told} One clip and so small a probe cannot tell those apart."


lesson.run_lesson(
    "layers", {"Up through a network": one_network, "From scratch, or Whisper": two_networks}
)
