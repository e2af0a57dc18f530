"""Render random tunes for single instruments with FluidSynth, to train the music detector.

python scripts/render_tunes.py FluidR3_GM.sf2 tunes.wav --tunes 1200
"""

import argparse
import math
import random
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from asrcore.sound.noises import MAJOR_SCALE
from asrcore.sound.samples import SAMPLE_RATE

TUNE_TICKS = 500  # a tick is 10 ms
# General MIDI programs, without choirs and sound effects.
INSTRUMENTS = [program for program in range(112) if program not in (52, 53, 54, 85, 91)]
VOICE_LIKE = [40, 40, 40, 41, 42, 42, 110, 56, 57, 65, 66, 68, 71, 73]  # bowed or blown
NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xE0
EXPRESSION, REVERB, DRUM_CHANNEL = 11, 91, 9

Event = tuple[int, list[int]]  # a tick, and a MIDI message


def melody() -> Iterator[Event]:
    """Yield one instrument's notes, with a player's vibrato, slides and swells."""
    yield 0, [PROGRAM, random.choice(random.choice([INSTRUMENTS, VOICE_LIKE]))]
    yield 0, [CONTROL, REVERB, random.choice([0, 40, 100])]
    key, degree = random.randint(43, 76), 0
    beat, legato = random.choice([8, 12, 16, 25, 40, 60]), random.choice([0.6, 0.9, 1, 1])
    depth, tuning = random.choice([0, 0.15, 0.3, 0.5]), random.uniform(-0.4, 0.4)  # semitones
    sliding, chord = random.choice([0, 0, 0.3]), random.choice([[0], [0], [0], [0, 7], [0, 4, -12]])
    start = 0
    while start < TUNE_TICKS - 10:
        length = min(beat * random.choice([1, 1, 2, 3]), TUNE_TICKS - start - 1)
        degree = min(max(degree + random.choice([-4, -2, -1, -1, 0, 1, 1, 2, 4]), -4), 10)
        note = key + 12 * (degree // 7) + MAJOR_SCALE[degree % 7]
        for interval in chord if random.random() > 0.08 else []:
            yield start, [NOTE_ON, note + interval, random.randint(60, 120)]
            yield start + int(legato * length), [NOTE_OFF, note + interval, 0]
        slide = random.uniform(-1, 1) * (random.random() < sliding)
        rate, swell = random.uniform(4.5, 7.5), random.uniform(0, 40)
        for tick in range(length):
            vibrato = depth * min(tick / 10, 1) * math.sin(2 * math.pi * rate * tick / 100)
            bend = round(8192 + 4096 * (tuning + vibrato + slide * math.exp(-tick / 6)))
            yield start + tick, [BEND, bend % 128, bend // 128]
            loudness = 127 - swell * (1 - math.sin(math.pi * tick / length))
            yield start + tick, [CONTROL, EXPRESSION, round(loudness)]
        start += length


def drums() -> Iterator[Event]:
    """Yield a random pattern on five drums."""
    kit = [36, 38, *random.sample(range(35, 71), 3)]
    for tick in range(0, TUNE_TICKS, random.randint(10, 30)):
        for drum in random.sample(kit, random.randint(0, 2)):
            yield tick, [NOTE_ON + DRUM_CHANNEL, drum, random.randint(50, 120)]


def midi_file(tunes: int) -> bytes:
    """Return a MIDI file of one track, in which the tunes follow each other."""
    track, now = bytearray(), 0
    for number in range(tunes):
        parts = random.choices([[melody], [melody, drums], [drums]], [85, 10, 5])[0]
        events = sorted((event for part in parts for event in part()), key=lambda event: event[0])
        for tick, message in events:
            wait = number * TUNE_TICKS + tick - now
            track += bytes([0x80 + wait // 128, wait % 128, *message])  # 7 bits to a byte
            now += wait
    track += b"\x00\xff\x2f\x00"  # the end of the track
    return b"MThd" + struct.pack(">IHHH4sI", 6, 0, 1, 50, b"MTrk", len(track)) + track


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("soundfont")
    parser.add_argument("out")
    parser.add_argument("--tunes", type=int, default=1200, help="of 5 s each")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    random.seed(args.seed)
    with TemporaryDirectory() as folder:
        score = Path(folder) / "tunes.mid"
        score.write_bytes(midi_file(args.tunes))
        options = ["-niq", "-g", "0.5", "-C", "0", "-r", str(SAMPLE_RATE), "-F", args.out]
        subprocess.run(["fluidsynth", *options, args.soundfont, str(score)], check=True)


if __name__ == "__main__":
    main()
