"""Check the stages of a student's MFCCs against those of `sound.features.FrontEnd`."""

from functools import partial

import numpy as np
import torch
from torchaudio.functional import create_dct, lfilter, melscale_fbanks

from asrcore.homework.checking import Checks, Function
from asrcore.homework.comparing import Case, Tolerance, compare
from asrcore.homework.materials import example_recording
from asrcore.sound.features import DIGITAL_SILENCE, HIGHEST_HZ, LOWEST_HZ, WINDOWS, FrontEnd
from asrcore.sound.samples import SAMPLE_RATE

check = Checks()

_FRONT_END = FrontEnd().double()
_LENGTH, _HOP = _FRONT_END.window_samples, _FRONT_END.hop_samples
_BINS = _LENGTH // 2 + 1
_OF_LOGARITHMS = Tolerance(1e-3, 5e-3)  # our filters were rounded to single precision


def _sounds() -> list[Case]:
    random = np.random.default_rng(1)
    return [
        Case("1,000 samples of noise", (random.normal(0, 0.1, 1000),)),
        Case("a second of faint noise", (random.normal(0, 0.001, SAMPLE_RATE),)),
        *(
            Case(f"the clip “{name}”", (example_recording(name).samples.astype(float),))
            for name in ("listening", "morning")
        ),
    ]


def _frames(samples: np.ndarray, length: int = _LENGTH, hop: int = _HOP) -> np.ndarray:
    return torch.from_numpy(samples).unfold(0, length, hop).numpy()


@check.exercise
def split_into_frames(student: Function) -> str:
    cases = [
        Case("the numbers 0 to 9, with a length of 4 and a hop of 2", (np.arange(10.0), 4, 2)),
        Case("the numbers 0 to 11, with a length of 5 and a hop of 3", (np.arange(12.0), 5, 3)),
        *(Case(case.description, (*case.arguments, _LENGTH, _HOP)) for case in _sounds()),
    ]
    mistakes: dict[str, Function] = {
        "A frame that ends on the very last sample is whole, and counts.": (
            lambda samples, length, hop: _frames(samples[:-1], length, hop)
        ),
        "Your last frame is missing. How many frames fit into exactly `length` samples?": (
            lambda samples, length, hop: _frames(samples, length, hop)[:-1]
        ),
        "Frames overlap: the next one starts `hop` samples later.": (
            lambda samples, length, hop: _frames(samples, length, length)
        ),
    }
    return compare(student, _frames, cases, mistakes)


@check.exercise
def hann_window(student: Function) -> str:
    cases = [Case(f"a length of {length}", (length,)) for length in (4, 7, _LENGTH)]
    mistakes: dict[str, Function] = {
        "That is the symmetric window, as `np.hanning` makes it. Look at the denominator.": (
            np.hanning
        ),
        "That is Hamming's window, which does not fall to zero.": (
            lambda length: WINDOWS["hamming"](length).numpy()
        ),
    }
    return compare(student, lambda length: WINDOWS["hann"](length).numpy(), cases, mistakes)


def _power(frames: np.ndarray) -> np.ndarray:
    return _FRONT_END.mel.spectrogram(torch.from_numpy(frames))[:, :, 0].numpy()


@check.exercise
def power_spectrum(student: Function) -> str:
    cases = [Case(f"the frames of {c.description}", (_frames(*c.arguments),)) for c in _sounds()]
    mistakes: dict[str, Function] = {
        "That is the magnitude, and not yet the power.": lambda frames: _power(frames) ** 0.5,
        "The frames have not been windowed.": lambda frames: abs(np.fft.rfft(frames)) ** 2,
        "Some books divide by the frame's length. We do not.": (
            lambda frames: _power(frames) / _LENGTH
        ),
        "The upper half of a real signal's spectrum mirrors the lower half, so we leave it out.": (
            lambda frames: np.hstack([_power(frames), _power(frames)[:, -2:0:-1]])
        ),
    }
    return compare(student, _power, cases, mistakes, Tolerance(1e-3, 1e-9))


def _edges(bands: int, low: float = LOWEST_HZ, high: float = HIGHEST_HZ) -> np.ndarray:
    # Torchaudio keeps its edges to itself. The check of the filters ties these to ours.
    return np.geomspace(700 + low, 700 + high, bands + 2) - 700


@check.exercise
def band_edges(student: Function) -> str:
    settings = [(2, 0.0, 4000.0), (5, 300.0, 3400.0), (40, LOWEST_HZ, HIGHEST_HZ)]
    cases = [Case("{} bands from {:g} to {:g} Hz".format(*row), row) for row in settings]
    mistakes: dict[str, Function] = {
        "Your edges are evenly spaced in hertz.": (
            lambda bands, low, high: np.linspace(low, high, bands + 2)
        ),
        "Your edges are still in mels.": (
            lambda bands, low, high: 2595 * np.log10(1 + _edges(bands, low, high) / 700)
        ),
        "Draw two overlapping triangles, and count the frequencies at their corners.": (
            lambda bands, low, high: _edges(bands - 1, low, high)
        ),
        "Those would be enough for the peaks alone. The outer triangles need feet too.": (
            lambda bands, low, high: _edges(bands - 2, low, high)
        ),
    }
    return compare(student, _edges, cases, mistakes, Tolerance(1e-4, 1e-3))


def _filters(bands: int) -> np.ndarray:
    return FrontEnd("log-mel", bands).mel.mel_scale.fb.numpy()


def _filters_with_rounded_edges(bands: int) -> np.ndarray:
    edges = np.round(_edges(bands) * _LENGTH / SAMPLE_RATE)
    triangles = [np.interp(np.arange(_BINS), edges[m : m + 3], [0, 1, 0]) for m in range(bands)]
    return np.column_stack(triangles)


@check.exercise
def mel_filters(student: Function) -> str:
    hint = "Which frequency does the last bin stand for? Is a triangle 0 outside its feet?"
    cases = [Case(f"{bands} bands", (bands,), hint) for bands in (3, 13, 40)]
    mistakes: dict[str, Function] = {
        "Your triangles have equal areas, as Slaney's do. Ours have equal heights.": (
            lambda bands: melscale_fbanks(
                _BINS, LOWEST_HZ, HIGHEST_HZ, bands, SAMPLE_RATE, "slaney"
            ).numpy()
        ),
        "Your bands reach from 0 to 8,000 Hz. Ours leave out both ends.": (
            lambda bands: melscale_fbanks(_BINS, 0, SAMPLE_RATE / 2, bands, SAMPLE_RATE).numpy()
        ),
        "Do not round the edges to bins: an edge may lie between two.": _filters_with_rounded_edges,
    }
    return compare(student, _filters, cases, mistakes, Tolerance(1e-4, 1e-4))


def _dct(bands: int, coefficients: int) -> np.ndarray:
    return create_dct(coefficients, bands, "ortho").double().numpy()


@check.exercise
def dct_matrix(student: Function) -> str:
    hint = "The cosines are sampled at the middles of the bands. Mind the half."
    sizes = [(4, 3), (10, 10), (40, 26)]
    cases = [Case("{} bands and {} coefficients".format(*size), size, hint) for size in sizes]
    mistakes: dict[str, Function] = {
        "Only coefficient 0 is wrong. It has a scale of its own.": (
            lambda bands, count: _dct(bands, count) * np.where(np.arange(count), 1, 2**0.5)
        ),
        "The cosines are right. Now scale each column to a length of 1.": (
            lambda bands, count: create_dct(count, bands, None).numpy() / 2
        ),
    }
    return compare(student, _dct, cases, mistakes, Tolerance(1e-4, 1e-5))


def _mel_power(samples: np.ndarray) -> np.ndarray:
    return _FRONT_END.mel(torch.from_numpy(samples)).T.numpy()


def _mfccs(samples: np.ndarray, log: Function = np.log) -> np.ndarray:
    return log(_mel_power(samples) + DIGITAL_SILENCE) @ _dct(40, 26)


@check.exercise
def mfccs(student: Function) -> str:
    silence = Case("digital silence", (np.zeros(1000),), "What is the logarithm of 0?")
    mistakes: dict[str, Function] = {
        "We take the natural logarithm.": partial(_mfccs, log=np.log10),
        "Those are decibels. We take the natural logarithm.": (
            partial(_mfccs, log=lambda power: 10 * np.log10(power))
        ),
        "A stage is missing between the filters and the DCT.": partial(_mfccs, log=np.asarray),
        "The filters add up powers, so the logarithm comes after them.": lambda samples: (
            np.log(_power(_frames(samples)) + DIGITAL_SILENCE) @ _filters(40) @ _dct(40, 26)
        ),
    }
    first, *others = _sounds()
    return compare(student, _mfccs, [first, silence, *others], mistakes, _OF_LOGARITHMS)


def _fading_sum(terms: np.ndarray, decay: float) -> np.ndarray:
    feedback, forward = torch.tensor([[1, -decay], [1, 0]], dtype=torch.float64)
    return lfilter(torch.from_numpy(terms.T), feedback, forward, clamp=False).numpy().T


@check.exercise
def fading_sum(student: Function) -> str:
    random = np.random.default_rng(2)
    cases = [
        Case("three frames of ones, with a decay of 0.5", (np.ones((3, 1)), 0.5)),
        Case("50 random frames", (random.normal(size=(50, 4)), 0.9)),
        Case("2,000 random frames", (random.normal(size=(2000, 40)), 0.998)),
    ]
    mistakes: dict[str, Function] = {
        "That is a fading mean. In the sum, the newest term counts in full.": (
            lambda terms, decay: (1 - decay) * _fading_sum(terms, decay)
        ),
        "The newest term has not faded yet.": lambda terms, decay: (
            decay * _fading_sum(terms, decay)
        ),
        "Nothing fades in your sum.": lambda terms, decay: terms.cumsum(axis=0),
    }
    return compare(student, _fading_sum, cases, mistakes)


@check.exercise
def network_input(student: Function) -> str:
    def ours(samples: np.ndarray, front_end: FrontEnd = _FRONT_END) -> np.ndarray:
        return front_end.double()(torch.from_numpy(samples)[None])[0].numpy()

    hint = "`normalise` takes the bands' powers, and returns logarithms."
    mistakes: dict[str, Function] = {
        "Those are the textbook's MFCCs, which are not normalised.": _mfccs,
        "The last stage is missing.": partial(ours, front_end=FrontEnd("log-mel")),
    }
    cases = [case._replace(hint=hint) for case in _sounds()]
    return compare(student, ours, cases, mistakes, _OF_LOGARITHMS)
