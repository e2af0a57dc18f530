"""`asrcore listen`: a microphone to words, as they are spoken."""

import argparse
import json
import math
import shutil
import signal
import sys
from collections.abc import Iterable
from dataclasses import asdict
from queue import SimpleQueue
from threading import Event
from typing import TYPE_CHECKING, TypedDict

from asrcore.commands import DEVICE_HELP, name_damaged_models
from asrcore.cores import spare_a_core
from asrcore.errors import InputError

if TYPE_CHECKING:
    from asrcore.recognition.live import Line, Listener, LiveModels
    from asrcore.sound.audio import Samples

NO_PORTAUDIO = (
    "listening needs the PortAudio library: `sudo apt install libportaudio2` on Debian or Ubuntu, "
    "`sudo dnf install portaudio` on Fedora, `brew install portaudio` on macOS"
)
NO_MICROPHONE = (
    "no microphone was found. Plug one in and let this terminal use it; with PulseAudio or "
    "PipeWire, also `sudo apt install libasound2-plugins`. `asrcore transcribe` reads files"
)
_MOST_BLOCKS = 200  # of 50 ms, recognised in one go after a slow moment


class Microphone(TypedDict):
    """The keys that we read from sounddevice's description of a device."""

    index: int
    name: str
    default_samplerate: float


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--list-devices", action="store_true", help="list the microphones, and stop")
    add("--input", metavar="NUMBER|NAME", help="the microphone (default: the system's)")
    add(
        "--model",
        metavar="NAME|DIR|OWNER/NAME",
        help="rewrites each line at a pause (default: the best)",
    )
    add("--live-model", metavar="NAME|DIR", help="writes as you speak (default: the best that can)")
    add("--phonemes", action="store_true", help="show Recnet's phonemes too")
    add("--seconds", type=float, default=math.inf, help="stop after this long (default: at Ctrl-C)")
    add("--format", choices=("text", "json"), default="text")
    add("--device", help=DEVICE_HELP)


def run(args: argparse.Namespace) -> int:
    try:
        import sounddevice
    except OSError as error:
        raise InputError(NO_PORTAUDIO) from error

    spare_a_core()
    if not args.seconds > 0:
        raise InputError("--seconds must be above zero")
    inputs = [device for device in sounddevice.query_devices() if device["max_input_channels"]]
    if not inputs:
        raise InputError(NO_MICROPHONE)
    if args.list_devices:
        for device in inputs:
            mark = "*" if device["index"] == sounddevice.default.device[0] else " "
            print(f"{mark}{device['index']:3}  {device['name']}")
        return 0
    try:
        microphone = _find_microphone(args.input)
        _listen(microphone, _load_models(args), args)
    except sounddevice.PortAudioError as error:
        raise InputError(f"the microphone failed: {error.args[0]}; see --list-devices") from error
    return 0


def _find_microphone(name: str | None) -> Microphone:
    import sounddevice

    try:
        wanted = int(name) if name and name.isdecimal() else name
        microphone: Microphone = sounddevice.query_devices(wanted, "input")
    except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
        which = f"--input {name}: names no single microphone" if name else "no default microphone"
        raise InputError(f"{which}; choose one from `asrcore listen --list-devices`") from error
    return microphone


def _load_models(args: argparse.Namespace) -> "LiveModels":
    from asrcore.recognition.delft.smoother import load_smoother
    from asrcore.recognition.live import LiveModels, one_direction_models, smoothers
    from asrcore.recognition.models import load_recogniser

    if not (args.model and args.live_model):
        name_damaged_models()
    recnet, smoother = None, None
    if args.phonemes:
        if not (found := smoothers()):
            raise InputError("--phonemes: no trained Elman post-processor was found")
        smoother_name, recnet_name = next(iter(found.items()))
        recnet, smoother = load_recogniser(recnet_name, args.device), load_smoother(smoother_name)
    letters = load_recogniser(args.live_model or one_direction_models()[0], args.device)
    models = LiveModels.of(letters, load_recogniser(args.model, args.device), recnet, smoother)
    models.warm_up()
    return models


def _listen(microphone: Microphone, models: "LiveModels", args: argparse.Namespace) -> None:
    import numpy as np
    import sounddevice

    from asrcore.recognition.live import Listener
    from asrcore.sound.streams import NO_SOUND, Resampler

    rate = round(microphone["default_samplerate"])
    resampler, screen = Resampler(rate), _Screen(Listener(models), args.format)
    # The driver's thread only queues the sound, so a slow moment delays it but loses none.
    arrived: SimpleQueue[Samples] = SimpleQueue()
    stop = Event()
    wanted = args.seconds * rate  # samples still to come
    overflows, peak = 0, 0.0

    def on_sound(
        block: "Samples", frames: int, _: object, status: "sounddevice.CallbackFlags"
    ) -> None:
        nonlocal wanted, overflows
        arrived.put(block[: math.ceil(min(wanted, frames)), 0].copy())
        wanted -= frames
        overflows += status.input_overflow
        if wanted <= 0:
            raise sounddevice.CallbackStop

    def recognise_arrived() -> None:
        nonlocal peak
        blocks = [arrived.get() for _ in range(min(arrived.qsize(), _MOST_BLOCKS))]
        samples = np.concatenate([NO_SOUND, *blocks])
        peak = max(peak, np.abs(samples).max(initial=0))
        screen.show(screen.listener.feed(resampler.feed(samples)).phones)

    stream = sounddevice.InputStream(rate, rate // 20, microphone["index"], 1, callback=on_sound)
    before = signal.signal(signal.SIGINT, lambda *_: stop.set())
    with stream:
        names = f"{models.letters.name}, then {models.best.name} at each pause"
        print(f"listening to {microphone['name']} with {names}; Ctrl-C stops", file=sys.stderr)
        while stream.active and not stop.wait(0.05):
            recognise_arrived()
    signal.signal(signal.SIGINT, before)
    while not arrived.empty():
        recognise_arrived()
    screen.listener.feed(resampler.finish(), last=True)
    screen.show([], wait=True)

    if overflows:
        print(f"the sound driver lost some sound, {overflows} times", file=sys.stderr)
    if not peak:
        print("the microphone gave only silence: is it muted, or not allowed?", file=sys.stderr)
    if wanted > 0 and not stop.is_set():
        raise InputError(f"{microphone['name']}: the microphone stopped")


class _Screen:
    """Finished lines go to standard output. On a terminal, the open one is redrawn below them."""

    def __init__(self, listener: "Listener", form: str) -> None:
        self.listener, self.form = listener, form
        self.printed = 0
        self.path: list[int] = []  # the latest frames' phones

    def show(self, phones: Iterable[int], wait: bool = False) -> None:
        self._status("")
        waiting = self.listener.lines[self.printed :]
        while waiting and (wait or waiting[0].final.done()):
            self._print(waiting.pop(0))
            self.printed += 1
        self.path = [*self.path, *phones][-150:]
        if not wait:
            drafts = " ".join([*(line.draft for line in waiting), self.listener.draft])
            self._status(drafts + self._phonemes())

    def _phonemes(self) -> str:
        import numpy as np

        from asrcore.decoding.phoneme_runs import phoneme_runs
        from asrcore.language.alphabet import FRAME_PHONES

        runs = phoneme_runs(np.array(self.path, int))[-10:]
        return f"  /{' '.join(FRAME_PHONES[run.label] for run in runs)}/" if runs else ""

    def _print(self, line: "Line") -> None:
        final = line.final.result()
        for notice in final.notices:
            print(f"asrcore: {notice}", file=sys.stderr)
        phonemes = " ".join(phoneme for _, _, phoneme in final.phonemes)
        if self.form == "json":
            fields = {"start": line.start, "end": line.end, "draft": line.draft, "text": final.text}
            fields |= {"words": list(map(asdict, final.words)), "phonemes": phonemes.split()}
            print(json.dumps(fields), flush=True)
        elif final.text:
            print(f"{final.text}\t/{phonemes}/" if phonemes else final.text, flush=True)

    def _status(self, text: str) -> None:
        if sys.stderr.isatty():
            fitting = text[1 - shutil.get_terminal_size().columns :]
            print(f"\r\x1b[K{fitting}", end="", file=sys.stderr, flush=True)
