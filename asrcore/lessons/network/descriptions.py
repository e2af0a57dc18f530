"""What to call each kind of layer, and a plain sentence on what it does.

A module that is not known here is named by its class, and described by its docstring.
"""

import re
from typing import NamedTuple

from torch import nn
from torchaudio.transforms import MelSpectrogram

from asrcore.language.alphabet import PHONES
from asrcore.lessons.network.subjects import LETTERS, PHONEMES, POSTERIORS, SOUND
from asrcore.lessons.network.tracer import CONCATENATION, SUM, Call
from asrcore.networks import cells, conv_rnn, stream_rnn, whisper
from asrcore.networks.layers import MaskedBatchNorm
from asrcore.networks.precision import PackedLinear
from asrcore.networks.recnet import TimeDelay
from asrcore.networks.transducer import Transducer
from asrcore.sound.features import FrontEnd


class Description(NamedTuple):
    kind: str  # input, convolution, recurrent, attention, linear, norm, join, output or other
    title: str
    sentence: str


_WITHOUT_MODULE = {
    SOUND: ("input", "Sound", "The recording: 16,000 measurements of air pressure a second."),
    POSTERIORS: (
        "input",
        "Recnet's posteriors",
        "How probable a Recnet finds each phone in each frame. This network hears nothing else.",
    ),
    PHONEMES: (
        "input",
        "Last phoneme",
        "The phonemes that a Recnet heard, one at a time. This network gets no sound.",
    ),
    LETTERS: (
        "input",
        "Last letter",
        "The letter that the transducer wrote last, or the blank at the start. No sound enters "
        "here: the two layers that follow are its prediction network.",
    ),
    SUM: (
        "join",
        "Add",
        "Adds the paths that meet here, number by number. If one path has skipped some layers, "
        "those layers need only learn a correction to it.",
    ),
    CONCATENATION: (
        "join",
        "Concatenate",
        "Puts the paths that meet here side by side, so that the next layer can read them all.",
    ),
}

# Linear layers, by their attribute's name.
_ROLES = {
    "q_proj": ("attention", "Queries", "Says for each step what it looks for in the other steps."),
    "k_proj": ("attention", "Keys", "Says for each step what it has, for the queries to match."),
    "v_proj": ("attention", "Values", "Says what each step hands over to those that attend to it."),
    "out_proj": (
        "attention",
        "Weighted values",
        "Each step takes a mean of all the steps' values, weighted by how well its query matches "
        "their keys. Several heads do so at once, and this linear layer mixes their results.",
    ),
}

_FUNCTIONS = {
    "ReLU": "ReLU then sets negative numbers to zero.",
    "SiLU": "SiLU then takes negative numbers nearly to zero.",
    "GELU": "GELU then takes negative numbers nearly to zero.",
    "GLU": "Half of the results then serve as gates for the other half (GLU).",
    "tanh": "Then tanh squeezes each number to between −1 and 1.",
    "sigmoid": "A sigmoid then squeezes each number to between 0 and 1.",
    "softmax": "Softmax then turns each step's scores into probabilities.",
}
_GATES = {
    "Simple RNN": "rebuilds its whole state at each step, from the input and the state before",
    "GRU": "carries a state along, and two gates say how much of it each step replaces",
    "LSTM": "carries a memory along, and three gates say what it takes in, keeps and shows",
}


def describe(call: Call) -> Description:
    if isinstance(call.what, str):
        kind, title, sentence = _WITHOUT_MODULE[call.what]
    elif call.labels and not call.is_group:
        kind, title = "output", "Phonemes" if set(PHONES) <= set(call.labels) else "Letters"
        which = "symbols that may come next" if call.by_symbol else "symbols"
        sentence = f"A linear layer gives a score to each of {len(call.labels):,} {which}."
    else:
        kind, title, sentence = _describe_module(call.what, call.name.rpartition(".")[2])
    return Description(kind, title, f"{sentence} {_FUNCTIONS.get(call.function, '')}".strip())


def _describe_module(module: nn.Module, attribute: str) -> tuple[str, str, str]:
    match module:
        case FrontEnd():
            milliseconds = round(1000 * module.hop)
            sentence = f"Describes the spectrum by {module.width} numbers every {milliseconds} ms."
            title = module.name[:1].upper() + module.name[1:]
            return "input", title, f"{sentence} It is a formula, and learns nothing."
        case whisper.WhisperFrontEnd():
            sentence = "OpenAI's transformer, which our training leaves as it is."
            return (
                "attention",
                "Whisper's encoder",
                f"{sentence} It hands on its last {module.layers} layers, side by side.",
            )
        case nn.RNNBase() | cells.Cell():
            return _describe_cell(module, backwards=attribute == "backwards")
        case nn.Linear() | PackedLinear():
            sentence = "Each output is a weighted sum of one step's numbers. It sees no other step."
            return _ROLES.get(attribute, ("linear", "Linear", sentence))
        case stream_rnn.CausalConvolution():
            sentence = _describe_module(module.convolution, attribute)[2]
            return "convolution", "Convolution", f"{sentence} It reads no later step."
        case nn.Conv1d() | nn.Conv2d():
            steps, *bands = module.kernel_size
            patch = f"{steps} steps" + (f" by {bands[0]} bands" if bands and bands[0] > 1 else "")
            sentence = f"Slides {module.out_channels} learnt filters along, each reading {patch}."
            if module.stride[0] > 1:
                sentence += f" They move {module.stride[0]} steps at a time, so fewer come out."
            return "convolution", "Convolution", sentence
        case TimeDelay():
            taps, gap = len(module.delays), module.delays.step
            sentence = f"A linear layer reads {taps} frames at once, {gap} apart, and none ahead."
            return "convolution", "Time delay", sentence
    for kinds, description in _BY_CLASS.items():
        if isinstance(module, kinds):
            return description
    title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(module).__name__)
    first_paragraph = (type(module).__doc__ or "").strip().split("\n\n")[0]
    return "other", title, " ".join(first_paragraph.split()) or f"A module of the class {title}."


def _describe_cell(cell: nn.RNNBase | cells.Cell, backwards: bool) -> tuple[str, str, str]:
    if isinstance(cell, nn.LSTM | cells.Lstm):
        title = "LSTM"
    elif isinstance(cell, nn.GRU | cells.Gru):
        title = "GRU"
    elif isinstance(cell, nn.RNN | cells.SimpleRnn):
        title = "Simple RNN"
    else:
        title = type(cell).__name__
    if isinstance(cell, nn.RNNBase) and cell.bidirectional:
        order = "Reads the steps from both ends"
    elif backwards:
        order = "Reads from the last step to the first, so each output depends on what follows"
    else:
        order = "Reads from the first step to the last, so each output depends on what came before"
    return "recurrent", title, f"{order}. It {_GATES.get(title, 'carries a state along')}."


_BY_CLASS: dict[type | tuple[type, ...], tuple[str, str, str]] = {
    MelSpectrogram: (
        "input",
        "Mel bands",
        "The power in each band of frequencies, every 10 ms. Its logarithm goes on, and is drawn.",
    ),
    (MaskedBatchNorm, nn.BatchNorm1d, nn.BatchNorm2d): (
        "norm",
        "Batch norm",
        "Shifts and scales each unit by amounts that were fixed in training, so that none drowns "
        "the others.",
    ),
    nn.LayerNorm: (
        "norm",
        "Layer norm",
        "Brings each step's numbers to a mean of 0 and a spread of 1, then scales each unit.",
    ),
    (conv_rnn.SpectrogramStem, stream_rnn.CausalStem): (
        "convolution",
        "Convolutions",
        "Read the spectrogram as a picture, so that a formant is the same shape in any voice. "
        "Fewer steps come out, which saves work in every later layer.",
    ),
    conv_rnn.EncoderStem: (
        "convolution",
        "Mix of layers",
        "Takes a learnt mix of the encoder's layers, and merges each two steps by a convolution.",
    ),
    conv_rnn.Block: (
        "recurrent",
        "Recurrent block",
        "Reads the whole recording in both directions, and adds what it finds to its input.",
    ),
    stream_rnn.CausalBlock: (
        "recurrent",
        "Causal block",
        "An LSTM, and then a convolution over the last few steps, each add a correction to the "
        "input. Neither reads ahead, so the network can follow a stream.",
    ),
    conv_rnn.Upsample: (
        "linear",
        "Upsample",
        "Turns each step into several, so that fast speech has a step for every letter.",
    ),
    stream_rnn.Past: (
        "norm",
        "Hold back",
        "Delays the path around the convolution, which can so correct a step by those after it.",
    ),
    whisper.Layer: (
        "attention",
        "Transformer layer",
        "Each step gathers from all the others by attention, and two linear layers then rework "
        "it. Both results are added to the input.",
    ),
    (whisper.Attention, nn.MultiheadAttention): (
        "attention",
        "Self-attention",
        "Each step looks at the whole recording at once, and takes most from the steps that suit "
        "it best. No state is carried along.",
    ),
    Transducer: (
        "output",
        "Transducer",
        "A second way to write: it chooses each letter from the sound and from the letters "
        "written so far. Drawn is its first choice in each step of the greedy path.",
    ),
}
