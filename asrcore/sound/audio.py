"""The only audio loader: any common file in, 16 kHz mono out."""

import io
import wave
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from numpy.typing import NDArray

from asrcore.display import Displayed, plot
from asrcore.errors import InputError
from asrcore.sound.repair.steps import repair_peaks
from asrcore.sound.samples import SAMPLE_RATE, Samples
from asrcore.sound.timeline import insert_silence
from asrcore.sound.tracks import TooLongError as TooLongError
from asrcore.sound.tracks import read_track

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MAX_SECONDS = 3 * 3600


@dataclass(frozen=True, eq=False)
class Recording(Displayed):
    """Mono samples between -1 and 1 at `SAMPLE_RATE`."""

    samples: Samples
    name: str = "recording"
    cut_off: bool = False  # the file was damaged or ended early, and this is its good part
    declipped: bool = False  # it was recorded far too loud, and its peaks have been restored
    tracks_left_out: tuple[str, ...] = ()  # the file's other sound tracks, such as "track 2 (deu)"

    def __post_init__(self) -> None:
        samples = np.asarray(self.samples)
        if samples.ndim != 1 or samples.dtype.kind != "f":
            raise InputError(
                f"{self.name}: a recording is one row of floats from -1 to 1, at {SAMPLE_RATE} Hz, "
                f"but this is {samples.dtype} of shape {samples.shape}; `read_audio` reads any file"
            )
        object.__setattr__(self, "samples", samples.astype(np.float32, copy=False))

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    @property
    def notices(self) -> list[str]:
        """Return what a user should know of how the file was read, as lines to follow its name."""
        left_out = ", ".join(self.tracks_left_out)
        lines = {
            "damaged or cut off; this is its good part": self.cut_off,
            "too loud and clipped; its peaks were restored": self.declipped,
            f"only one sound track was read; left out: {left_out}": bool(left_out),
        }
        return [line for line, applies in lines.items() if applies]

    def plot(self, start: float = 0, end: float | None = None) -> "Figure":
        """Draw the waveform and the spectrogram, by default of the minute from `start`."""
        return plot(self, start, end)


def read_audio(
    source: str | Path | bytes, name: str | None = None, longest_seconds: float = MAX_SECONDS
) -> Recording:
    """Read a file, or its bytes, by content. Raises `InputError` with the name and the cause.

    Sound that lasts more than `longest_seconds` raises `TooLongError` before it fills the memory.
    """
    name = name or ("recording" if isinstance(source, bytes) else str(source))
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else _open_nameless(source) as file:
            track = read_track(file, longest_seconds)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error

    declipped = repair_peaks(track.samples)
    insert_silence(track.samples, track.gaps)
    return Recording(track.samples, name, track.damaged, declipped, track.others)


Audio = Recording | str | Path | bytes  # a recording, or a file's path or content


def as_recording(audio: Audio) -> Recording:
    """Return the recording itself, or read it from its file."""
    if isinstance(audio, Recording):
        return audio
    if not isinstance(audio, str | Path | bytes):
        raise InputError(
            f"give a path, a file's bytes or a Recording, not {type(audio).__name__}; "
            "Recording(samples) wraps mono float32 samples at 16 kHz"
        )
    return read_audio(audio)


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    """Return the samples as 16-bit integers."""
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def wav_bytes(samples: Samples) -> bytes:
    """Return the samples as the content of a 16-bit WAV file."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(to_pcm(samples).tobytes())
    return buffer.getvalue()


def _open_nameless(path: str | Path) -> BinaryIO:
    """Open a file and hide its name, or FFmpeg would make noise out of anything called .mp3."""
    file = io.FileIO(path)
    file.name = ""
    return io.BufferedReader(file)
