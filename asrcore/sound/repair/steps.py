"""The repairs in their order. Sound that needs none of them comes through unchanged."""

from collections.abc import Sequence

from asrcore.sound.repair.channels import to_mono
from asrcore.sound.repair.clipping import clipping_level, declip
from asrcore.sound.repair.spectra import without_rounding_noise
from asrcore.sound.repair.spikes import without_spikes
from asrcore.sound.samples import Samples


def repair_block(channels: Samples, names: Sequence[str], file_rate: int, bits: int) -> Samples:
    """Return a resampled block of (channels, samples) as mono, without spikes or 8-bit hiss."""
    mono = to_mono(without_spikes(channels, file_rate), names)
    return without_rounding_noise(mono, file_rate) if bits == 8 else mono


def repair_peaks(samples: Samples) -> bool:
    """Restore clipped peaks and bring a recording within ±1, in place. Tell if it was clipped."""
    if level := clipping_level(samples):
        declip(samples, level)
    samples /= max(samples.max(), -samples.min(), 1)  # restored peaks and floats can pass 1
    return bool(level)
