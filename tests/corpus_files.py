"""Small corpora for tests, as dictionaries of file names and contents."""

import io
import wave
import zipfile

import numpy as np


def sound(seconds, rate=16_000, levels=(0.1,)):
    """Return a WAV file that holds a steady level in each channel."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((len(levels), 2, rate, 0, "NONE", ""))
        frame = (np.array(levels) * 32768).astype(np.int16)
        file.writeframes(frame.tobytes() * round(seconds * rate))
    return buffer.getvalue()


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def pairs(*names):
    """Return a recording and a text file for each name. The text is the name."""
    return {f"{n}.wav": sound(0.1) for n in names} | {f"{n}.txt": n for n in names}


def texts_and_lengths(corpus):
    return [(u.text, round(u.read().duration, 3)) for u in corpus.utterances]
