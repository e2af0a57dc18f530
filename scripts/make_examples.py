"""Synthesise the example clips in asrcore/examples with Piper's public-domain voices.

    pip install piper-tts soundfile
    python scripts/make_examples.py

A clip that exists is left alone: every model folder holds the first one's posteriors.
"""

import io
import json
import wave
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from asrcore.sound.audio import SAMPLE_RATE, read_audio, to_pcm

FOLDER = Path(__file__).parents[1] / "asrcore" / "examples"
CLIPS = {
    "morning": ("en_US-ljspeech-medium", "The little boy will see his friends in the morning."),
    "listening": ("en_US-john-medium", "A machine can learn to listen, one small sound at a time."),
    "letters": ("en_GB-cori-high", "Write the right answer, then send two letters to their house."),
    "river": (
        "en_US-john-medium",
        "When the rain had stopped, we walked down to the river and watched the boats go by. "
        "Nobody spoke, until the old church bell began to ring across the water.",
    ),
}


def speak(voice: str, text: str, clip: Path) -> None:
    import soundfile
    from piper import PiperVoice

    locale, speaker, quality = voice.split("-")
    path = f"en/{locale}/{speaker}/{quality}/{voice}.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", p) for p in (path, path + ".json"))
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        PiperVoice.load(model, config).synthesize_wav(text, file)
    speech = 0.7 * np.pad(read_audio(buffer.getvalue()).samples, SAMPLE_RATE // 4)
    # No microphone gives digital silence, so the clip gets the faint hiss of a quiet room.
    hiss = np.random.default_rng(0).normal(0, 2e-4, len(speech))
    soundfile.write(clip, to_pcm((speech + hiss).astype(np.float32)), SAMPLE_RATE)


def main(folder: Path = FOLDER) -> None:
    folder.mkdir(exist_ok=True)
    with open(folder / "manifest.jsonl", "w", encoding="utf-8") as manifest:
        for name, (voice, text) in CLIPS.items():
            clip = folder / f"{name}.flac"
            if not clip.exists():
                speak(voice, text, clip)
            row = {"audio_filepath": clip.name, "text": text, "speaker": voice}
            print(json.dumps(row), file=manifest)


if __name__ == "__main__":
    main()
