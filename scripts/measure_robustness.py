"""How far the CER of greedy decoding moves when a recording is changed but its words are not.

python scripts/measure_robustness.py LibriSpeech/dev-clean --models bigru conv-rnn
"""

import argparse
import io
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import av
import numpy as np
import pandas as pd

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.layouts import read_corpus
from asrcore.language.error_rates import ErrorCounts, count_errors
from asrcore.language.normaliser import normalise
from asrcore.recognition.models import load_recogniser, model_names
from asrcore.sound.audio import SAMPLE_RATE, Samples, read_audio, wav_bytes
from manual.documents import markdown


def with_click(samples: Samples) -> Samples:
    """A millisecond at full scale, early, where it has most effect on the running mean."""
    clicked = samples.copy()
    clicked[1600:1616] = 1
    return clicked


def with_silence(samples: Samples, hiss: float) -> Samples:
    before, after = np.random.default_rng(0).normal(0, hiss * samples.std(), (2, 2 * SAMPLE_RATE))
    return np.concatenate([before, samples, after], dtype=np.float32)


def coded(samples: Samples, container: str, codec: str, rate: int, bits: int = 0) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", container) as file:
        stream: Any = file.add_stream(codec, rate=rate, layout="mono", bit_rate=bits)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return buffer.getvalue()


# Each gives a file, so that 16-bit rounding and our reader are part of what is measured.
CHANGES: dict[str, Callable[[Samples], bytes]] = {
    "none": wav_bytes,
    "30 dB quieter": lambda x: wav_bytes(x * 0.0316),
    "DC offset": lambda x: wav_bytes(x * 0.5 + 0.3),
    "a click": lambda x: wav_bytes(with_click(x)),
    "2 s of digital silence at each end": lambda x: wav_bytes(with_silence(x, 0)),
    "2 s of faint hiss at each end": lambda x: wav_bytes(with_silence(x, 0.01)),
    "MP3, 64 kbit/s": partial(coded, container="mp3", codec="mp3", rate=44_100, bits=64_000),
    "Opus, 32 kbit/s": partial(coded, container="ogg", codec="libopus", rate=48_000, bits=32_000),
    "8-bit WAV": partial(coded, container="wav", codec="pcm_u8", rate=SAMPLE_RATE),
    "8 kHz µ-law": partial(coded, container="wav", codec="pcm_mulaw", rate=8000),
    "clipped at an eighth of the peak": lambda x: wav_bytes(x * 8 / np.abs(x).max()),
}


def error_rates(models: Iterable[str], utterances: list[Utterance], change: str) -> list[float]:
    recordings = [read_audio(CHANGES[change](u.read().samples)) for u in utterances]
    said = [normalise(utterance.text) for utterance in utterances]
    rates = []
    for model in map(load_recogniser, models):
        heard = (model.transcribe(recording, "greedy").text for recording in recordings)
        rates.append(sum(map(count_errors, said, heard), ErrorCounts()).rate)
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--models", nargs="+", default=model_names("ctc"))
    parser.add_argument("--limit", type=int, default=80, help="utterances, evenly spread")
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=CHANGES, metavar="ROW")
    args = parser.parse_args()

    utterances = spread(read_corpus(args.corpus, "dev").utterances, args.limit)
    changes = dict.fromkeys(["none", *args.changes])
    rates = {c: 100 * np.array(error_rates(args.models, utterances, c)) for c in changes}
    clean = rates.pop("none")
    rows = [["none: CER %", *(f"{rate:.1f}" for rate in clean)]]
    rows += [[c, *(f"{move:+.1f}" for move in rate - clean)] for c, rate in rates.items()]
    print(markdown(pd.DataFrame(rows, columns=["Change", *args.models])))


if __name__ == "__main__":
    main()
