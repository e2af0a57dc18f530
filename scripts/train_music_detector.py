"""Train the network of asrcore/sound/music.py on random mixtures of voices, music and noise.

python scripts/train_music_detector.py --speech CORPUS... --music DIR... --noise DIR --rooms DIR
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, conv2d, max_pool2d, pad

from asrcore.corpora.corpus import spread
from asrcore.corpora.layouts import read_corpus
from asrcore.networks.precision import has_bfloat16
from asrcore.sound.audio import SAMPLE_RATE, Samples, read_audio
from asrcore.sound.music import (
    BINS,
    DILATIONS,
    HOP,
    PATCH,
    POOL,
    STRIDE,
    WEIGHTS,
    WINDOW,
    features,
    spectra,
)
from asrcore.sound.noises import synthetic_music, synthetic_noises

FILTERS, UNITS, BATCH, FRAMES = 32, 64, 16, 160
BANDS = ((BINS - PATCH[1]) // STRIDE[1] + 1) // POOL
CLIP = 5 * SAMPLE_RATE
COSINES = np.cos(np.pi * np.outer(np.arange(BINS), np.arange(BINS) + 0.5) / BINS).astype("f4")

Spectra = NDArray[np.complex64]

rng = np.random.default_rng(0)


class Detector(nn.Module):
    """The network that `asrcore.sound.music.logits` runs, in a form that can be trained."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Linear(PATCH[0] * PATCH[1], FILTERS)
        self.input = nn.Linear(BANDS * FILTERS, UNITS)
        self.layers = nn.ModuleList(nn.Linear(3 * UNITS, UNITS) for _ in DILATIONS)
        self.output = nn.Linear(UNITS, 2)

    def forward(self, features: Tensor) -> Tensor:
        filters = self.patches.weight.view(FILTERS, 1, *PATCH)
        images = features[..., None].permute(0, 3, 1, 2)  # channels last, which is far quicker
        responses = conv2d(images, filters, self.patches.bias, STRIDE, padding=(1, 0))
        pooled = max_pool2d(responses, (1, POOL)).relu().permute(0, 2, 3, 1)
        hidden = self.input(pooled.flatten(2)).relu()
        for layer, dilation in zip(self.layers, DILATIONS, strict=True):
            padded = pad(hidden, (0, 0, dilation, dilation))
            context = [padded[:, : hidden.shape[1]], hidden, padded[:, 2 * dilation :]]
            hidden = hidden + layer(torch.cat(context, dim=2)).relu()
        return self.output(hidden)


def read_folder(folder: Path) -> list[Samples]:
    """Return the samples of every sound file under a folder."""
    files = sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".ogg", ".flac"))
    return [read_audio(file).samples for file in files]


def clips(recordings: list[Samples], rooms: list[Samples]) -> list[Spectra]:
    """Return the spectra of clips of about 5 s, each at a random speed and some in a room."""
    found = []
    for recording in recordings:
        for clip in np.array_split(recording, max(round(len(recording) / CLIP), 1)):
            times = np.arange(0, len(clip), rng.uniform(0.85, 1.2))
            clip = np.interp(times, np.arange(len(clip)), clip).astype(np.float32)
            if rng.random() < 0.3:
                room = rooms[rng.integers(len(rooms))][:SAMPLE_RATE]
                heard = np.fft.irfft(np.fft.rfft(clip, 2**18) * np.fft.rfft(room, 2**18))
                clip = heard[: len(clip)].astype(np.float32)
            if len(clip) > SAMPLE_RATE // 2 and clip.std() > 1e-4:
                found.append(spectra(clip))
    return found


def envelope(speech: Spectra) -> NDArray[np.float32]:
    """Return the magnitudes without their harmonics, by keeping the lowest cepstral terms."""
    cepstra = np.log(np.abs(speech) + 1e-6) @ COSINES[:18].T / BINS
    cepstra[:, 1:] *= 2
    return np.exp(cepstra @ COSINES[:18])


def whispered(speech: Spectra) -> Spectra:
    """Return the speech with breath noise in place of the vocal folds."""
    breath = spectra(rng.standard_normal(len(speech) * HOP + WINDOW, np.float32))[: len(speech)]
    return envelope(speech) * breath * np.minimum(np.arange(BINS, dtype=np.float32) / 25, 1)


def sung(speech: Spectra) -> Spectra:
    """Return the speech drawn out on held notes, so that a song does not count as instrumental."""
    slow = envelope(speech)[np.arange(0, len(speech) - 1, rng.uniform(0.35, 1)).astype(int)]
    time = np.arange(len(slow) * HOP + WINDOW) / SAMPLE_RATE
    semitones = rng.integers(0, 8, 200)[(time / rng.uniform(0.25, 1)).astype(int)]
    semitones = semitones + rng.uniform(0, 0.4) * np.sin(2 * np.pi * 5.5 * time)
    pitch = rng.uniform(90, 300) * 2 ** (semitones / 12)
    phase = np.pi * np.cumsum(pitch) / SAMPLE_RATE
    pulses = np.sin((2 * (7000 // pitch.max()) + 1) * phase) / np.sin(phase)  # equal harmonics
    return slow * spectra(pulses.astype(np.float32))[: len(slow)]


def excerpt(pool: list[Spectra], frames: int) -> Spectra:
    """Return at most `frames` of a random clip, placed at random, through a random microphone."""
    clip = pool[rng.integers(len(pool))]
    frames = min(frames, len(clip))
    start, place = rng.integers(len(clip) - frames + 1), rng.integers(FRAMES - frames + 1)
    gains = np.exp(rng.normal(0, 0.6 / np.sqrt(np.arange(1, 25))).astype("f4") @ COSINES[1:25] / 2)
    if rng.random() < 0.25:  # a telephone, or a small loudspeaker
        gains[: rng.integers(10)] *= 0.03
        gains[rng.integers(100, BINS) :] *= 0.01
    placed = np.zeros((FRAMES, BINS), np.complex64)
    placed[place : place + frames] = clip[start : start + frames] * gains
    level = np.sqrt(np.vdot(placed, placed).real / frames)
    return placed * float(1 / (level + 1e-12))


def example(
    voices: list[Spectra], music: list[Spectra], noises: list[Spectra]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return a mixture's features, and (steps, 2) targets that are NaN where there is doubt."""

    def gain(lowest: float, highest: float) -> float:
        return 10 ** (rng.uniform(lowest, highest) / 20)

    def active(sound: Spectra, share: float) -> NDArray[np.bool_]:
        power = np.square(sound.view(np.float32)).reshape(FRAMES // 2, -1).sum(axis=1)
        return power > share * power.max()

    mixture = np.zeros((FRAMES, BINS), np.complex64)
    targets = np.zeros((FRAMES // 2, 2), np.float32)
    has_voice, has_music = rng.random() < 0.5, rng.random() < 0.8
    if has_music:
        for _ in range(rng.choice([1, 1, 1, 2])):
            frames = FRAMES if rng.random() < 0.85 else int(rng.integers(30, FRAMES))
            mixture += excerpt(music, frames) * gain(-6, 0)
        targets[:, 1] = np.where(active(mixture, 0.01), np.nan if has_voice else 1, np.nan)
    if not has_music or rng.random() < 0.3:
        mixture += excerpt(noises, FRAMES) * (gain(-40, -12) if has_music else gain(-30, 0))
    if has_voice:
        voice = excerpt(voices, rng.choice([FRAMES, int(rng.integers(20, FRAMES))]))
        mixture += voice * gain(-10, 10)
        near = np.convolve(active(voice, 0), np.ones(11), "same") > 0
        targets[:, 0] = np.where(active(voice, 0.05), 1, np.where(near, np.nan, 0))
    return features(mixture), targets


def train(voices: list[Spectra], music: list[Spectra], noises: list[Spectra], steps: int) -> None:
    torch.manual_seed(0)
    network = Detector()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1)
    losses = []
    for step in range(1, steps + 1):
        batch = [example(voices, music, noises) for _ in range(BATCH)]
        inputs, targets = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        known = ~targets.isnan()
        with torch.autocast("cpu", torch.bfloat16, has_bfloat16(inputs.device)):
            logits = network(inputs)
        loss = binary_cross_entropy_with_logits(logits.float()[known], targets[known])
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 0:
            print(f"step {step}: loss {np.mean(losses[-500:]):.3f}", flush=True)
    save_file(network.half().state_dict(), WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", nargs="+", required=True, help="corpora")
    parser.add_argument("--music", nargs="+", type=Path, required=True, help="with no singing")
    parser.add_argument("--noise", type=Path, required=True)
    parser.add_argument("--rooms", type=Path, required=True, help="impulse responses")
    parser.add_argument("--limit", type=int, default=300, help="utterances from each corpus")
    parser.add_argument("--steps", type=int, default=12_000)
    args = parser.parse_args()

    rooms = read_folder(args.rooms)
    utterances = [
        u for path in args.speech for u in spread(read_corpus(path).utterances, args.limit)
    ]
    voices = clips([utterance.read().samples for utterance in utterances], rooms)
    voices += [*map(whispered, voices[::9]), *map(sung, voices[1::9])]
    music = [recording for folder in args.music for recording in read_folder(folder)]
    music += [tune.numpy() for tune in synthetic_music()]
    noises = read_folder(args.noise) + [noise.numpy() for noise in synthetic_noises()]
    train(voices, clips(music, rooms), clips(noises, rooms), args.steps)


if __name__ == "__main__":
    main()
