"""Every kind of front end, network and task that a recipe can name. A new one is added here.

Classes are given by their import paths, so that listing the models imports no torch.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from asrcore.errors import InputError

Table = Mapping[str, Any]  # one table of a recipe
Kind = TypeVar("Kind")

CELL_NAMES = {
    "rnn": "simple RNN",
    "relu-rnn": "simple RNN",
    "lstm": "LSTM",
    "gru": "GRU",
    "peephole-lstm": "LSTM with peepholes",
}


@dataclass(frozen=True)
class FrontEndKind:
    """The `kind` of a recipe's [features] table. Its other keys are the class's arguments."""

    module: str
    causal: bool = True  # no frame depends on later sound
    pretrained: bool = False  # its weights are downloaded, and were learnt elsewhere
    recognisers: Mapping[str, str] = field(default_factory=dict)  # in place of a task's own


@dataclass(frozen=True)
class NetworkKind:
    """The `kind` of a recipe's [network] table. Its other keys are the class's arguments."""

    module: str
    summary: Callable[[Table], str]  # a few words for the list of models
    causal: Callable[[Table], bool] = lambda table: False  # it can follow a stream
    bfloat16: bool = False  # it is large enough to recognise faster in bfloat16


@dataclass(frozen=True)
class TaskKind:
    """The `kind` of a recipe's [task] table: how a network is trained, and how it is used."""

    task: str
    recogniser: str | None = None  # None if the network cannot turn speech into words by itself


def _rnn_summary(table: Table) -> str:
    directions = "two directions" if table.get("bidirectional") else "one direction"
    return f"{CELL_NAMES.get(table.get('cell', 'gru'), 'RNN')}, {directions}"


FRONT_ENDS = {
    "mfcc": FrontEndKind("asrcore.sound.features:FrontEnd"),
    "log-mel": FrontEndKind("asrcore.sound.features:FrontEnd"),
    "whisper": FrontEndKind(
        "asrcore.networks.whisper:WhisperFrontEnd",
        causal=False,
        pretrained=True,
        recognisers={"ctc": "asrcore.recognition.attention.recogniser:WhisperRecogniser"},
    ),
}

NETWORKS = {
    "rnn": NetworkKind(
        "asrcore.networks.rnn:CtcRnn",
        summary=_rnn_summary,
        causal=lambda table: not table.get("bidirectional"),
    ),
    "conv-rnn": NetworkKind(
        "asrcore.networks.conv_rnn:ConvRnn",
        summary=lambda table: (
            "our recurrent layers on Whisper's encoder"
            if table.get("encoder_layers")
            else "convolutions, then recurrent layers"
        ),
        bfloat16=True,
    ),
    "stream-rnn": NetworkKind(
        "asrcore.networks.stream_rnn:StreamRnn",
        summary=lambda table: "causal convolutions and LSTMs, with a transducer",
        causal=lambda table: True,
    ),
    "recnet": NetworkKind(
        "asrcore.networks.recnet:Recnet",
        summary=lambda table: "Robinson's phoneme network",
        causal=lambda table: True,
    ),
    "recnet-tdnn": NetworkKind(
        "asrcore.networks.recnet:RecnetTdnn",
        summary=lambda table: "Recnet with time delays",
        causal=lambda table: True,
    ),
    "elman": NetworkKind("asrcore.networks.elman:Elman", summary=lambda table: "Elman's network"),
}

TASKS = {
    "ctc": TaskKind(
        "asrcore.training.tasks.ctc:CtcTask", "asrcore.recognition.neural:CtcRecogniser"
    ),
    "frames": TaskKind(
        "asrcore.training.tasks.frames:FrameTask",
        "asrcore.recognition.delft.recnet:FrameRecogniser",
    ),
    "smoother": TaskKind("asrcore.training.tasks.smoother:SmootherTask"),
    "next-symbol": TaskKind("asrcore.training.tasks.next_symbol:NextSymbolTask"),
}

# A "ctc" table with a `transducer_weight` trains that head too. The result is still a CTC model.
CTC_WITH_TRANSDUCER = TaskKind(
    "asrcore.training.tasks.transducer:TransducerTask",
    "asrcore.recognition.transducer:TransducerRecogniser",
)


def front_end_kind(table: Table) -> FrontEndKind:
    return _find(FRONT_ENDS, "features", table.get("kind", "mfcc"))


def network_kind(table: Table) -> NetworkKind:
    return _find(NETWORKS, "network", table.get("kind"))


def task_kind(table: Table) -> TaskKind:
    if table.get("kind") == "ctc" and "transducer_weight" in table:
        return CTC_WITH_TRANSDUCER
    return _find(TASKS, "task", table.get("kind"))


def _find(kinds: Mapping[str, Kind], section: str, name: object) -> Kind:
    if not (isinstance(name, str) and name in kinds):
        raise InputError(f"{section}.kind must be one of {', '.join(kinds)}")
    return kinds[name]
