# %% [markdown]
# # Homework 1: MFCCs
#
# A second of sound is 16,000 numbers, and two recordings of the same word share almost none of
# them. What they do share is the rough shape of the spectrum, as it changes over time.
# Mel-frequency cepstral coefficients (Davis and Mermelstein, 1980) keep that shape in 26 numbers
# every 10 ms:
#
# samples → frames → power spectra → mel bands → logarithms → DCT
#
# You will write every stage in NumPy, and at the end a trained network will read your features.
# The app's lesson "From sound to MFCCs" shows the same stages.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and run the cell. Its
# last line, `check(...)`, compares your function with asrcore's own on several inputs. Use no
# library that makes MFCCs. `np.fft` is fine.

# %%
import numpy as np

import asrcore
from asrcore.homework import pictures
from asrcore.homework.checks.mfccs import check
from asrcore.homework.materials import ctc_model, example, recognise

RATE = 16_000  # samples a second
LENGTH, HOP = 400, 160  # a frame of 25 ms, every 10 ms
BANDS, LOWEST, HIGHEST = 40, 50.0, 7800.0  # the mel filters, and their range in Hz
COEFFICIENTS = 26

# %% tags=["parameters"]
AUDIO = example("morning")  # or a sentence of your own, such as "me.m4a"

# %%
recording = asrcore.read_audio(AUDIO)
speech = recording.samples.astype(float)
recording

# %% [markdown]
# ## 1. Frames
#
# Speech keeps changing, but over 25 ms it is nearly steady. So we cut it into overlapping frames.
# With a length $N$ and a hop $H$, frame $t$ holds
#
# $$x_t[n] = x[tH + n], \qquad n = 0, \dots, N - 1.$$
#
# Keep whole frames only, and pad nothing.


# %%
def split_into_frames(samples: np.ndarray, length: int, hop: int) -> np.ndarray:
    """Return the whole frames of the samples, as (frames, length)."""
    # BEGIN SOLUTION
    starts = np.arange(0, len(samples) - length + 1, hop)
    return samples[starts[:, None] + np.arange(length)]
    # END SOLUTION


check(split_into_frames)

# %% [markdown]
# ## 2. The window
#
# The Fourier transform takes a frame to repeat for ever. The jump from its end back to its start
# would spread energy over all frequencies, so we fade both ends with the periodic Hann window:
#
# $$w[n] = \tfrac12 - \tfrac12 \cos\frac{2\pi n}{N}$$


# %%
def hann_window(length: int) -> np.ndarray:
    """Return the periodic Hann window, as (length,)."""
    # BEGIN SOLUTION
    return 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(length) / length)
    # END SOLUTION


check(hann_window)

# %% [markdown]
# ## 3. The power spectrum
#
# $$P_t[k] = \Bigl|\sum_{n=0}^{N-1} w[n]\, x_t[n]\, e^{-2\pi i k n / N}\Bigr|^2,
# \qquad k = 0, \dots, N/2$$
#
# Bin $k$ stands for $16000\,k / N$ Hz. The sum is what `np.fft.rfft` computes.


# %%
def power_spectrum(frames: np.ndarray) -> np.ndarray:
    """Window (frames, length) samples, and return their power as (frames, length // 2 + 1)."""
    # BEGIN SOLUTION
    return np.abs(np.fft.rfft(frames * hann_window(frames.shape[1]))) ** 2
    # END SOLUTION


check(power_spectrum)

# %%
if check.passed(split_into_frames, power_spectrum):
    spectrograms = {}
    for length in (80, LENGTH):
        power = power_spectrum(split_into_frames(speech, length, HOP))
        decibels = 10 * np.log10(np.maximum(power / power.max(), 1e-7))
        spectrograms[f"Your spectrogram, with frames of {1000 * length // RATE} ms"] = decibels
    pictures.over_time(spectrograms, HOP / RATE, axis="bin", height=170)

# %% [markdown]
# **Question 1.** In the vowels, only one of the two pictures has thin horizontal stripes. What are
# they, and why does the other picture lack them?

# %% [markdown] tags=["answer"]
# They are the harmonics of the voice, at multiples of its pitch of 100 to 250 Hz. Frames of 25 ms
# have a bin every 40 Hz, which is fine enough to part them. Frames of 5 ms have one every 200 Hz,
# so the harmonics merge, and what is left are the broad resonances of the vocal tract, the
# formants.

# %% [markdown]
# ## 4. The mel scale
#
# The ear tells 200 Hz from 300 Hz easily, and 6,200 Hz from 6,300 Hz hardly at all. Equal steps on
# the mel scale sound about equally large:
#
# $$\mathrm{mel}(f) = 2595 \log_{10}\Bigl(1 + \frac{f}{700}\Bigr)$$
#
# We will lay $M$ triangles over the spectrum. Triangle $m$ rises from $f_m$, peaks at $f_{m+1}$ and
# ends at $f_{m+2}$. These edges are evenly spaced in mels, from the lowest frequency to the
# highest. You will need the inverse of the formula too.


# %%
def band_edges(bands: int, lowest: float, highest: float) -> np.ndarray:
    """Return the edges of this many triangles in Hz, from `lowest` to `highest`."""
    # BEGIN SOLUTION
    first, last = 2595 * np.log10(1 + np.array([lowest, highest]) / 700)
    return 700 * (10 ** (np.linspace(first, last, bands + 2) / 2595) - 1)
    # END SOLUTION


check(band_edges)

# %% [markdown]
# ## 5. The filters
#
# At a bin whose frequency is $f$, triangle $m$ has the height
#
# $$F[k, m] = \max\Bigl(0,\ \min\Bigl(\frac{f - f_m}{f_{m+1} - f_m},\
# \frac{f_{m+2} - f}{f_{m+2} - f_{m+1}}\Bigr)\Bigr).$$
#
# The power in all the bands of all the frames is then one matrix product, $E = PF$. Take the
# constants `RATE`, `LENGTH`, `LOWEST` and `HIGHEST` from the first cell.


# %%
def mel_filters(bands: int) -> np.ndarray:
    """Return each triangle's height at each bin of the power spectrum, as (bins, bands)."""
    # BEGIN SOLUTION
    hertz = np.fft.rfftfreq(LENGTH, 1 / RATE)[:, None]
    edges = band_edges(bands, LOWEST, HIGHEST)
    starts, peaks, ends = edges[:-2], edges[1:-1], edges[2:]
    rising = (hertz - starts) / (peaks - starts)
    falling = (ends - hertz) / (ends - peaks)
    return np.maximum(0, np.minimum(rising, falling))
    # END SOLUTION


check(mel_filters)

# %%
if check.passed(mel_filters):
    triangles = {f"band {m}": heights for m, heights in enumerate(mel_filters(BANDS).T)}
    pictures.curves(np.fft.rfftfreq(LENGTH, 1 / RATE), triangles, "Frequency (Hz)", "Your filters")

# %% [markdown]
# **Question 2.** The lowest triangles are crooked, and do not reach 1. Why? What would go wrong
# with 200 bands?

# %% [markdown] tags=["answer"]
# A triangle is sampled only at the bins, every 40 Hz, and the lowest are about 100 Hz wide, so no
# bin need fall on the peak. With 200 bands the lowest would be about 20 Hz wide. Some would hold
# no bin at all, and their power would always be 0. More bands need longer frames.

# %% [markdown]
# ## 6. The discrete cosine transform
#
# Neighbouring bands rise and fall together, so they repeat one another. The DCT describes the
# curve across the $M$ bands as a sum of cosines, from flat to quickly rippling:
#
# $$D[m, j] = s_j \cos\frac{\pi j\,(m + \frac12)}{M}, \qquad s_0 = \sqrt{1/M}, \quad
# s_j = \sqrt{2/M} \ \text{ for } j > 0$$


# %%
def dct_matrix(bands: int, coefficients: int) -> np.ndarray:
    """Return the first cosines of the orthonormal DCT, as (bands, coefficients)."""
    # BEGIN SOLUTION
    m, j = np.arange(bands)[:, None], np.arange(coefficients)
    scales = np.sqrt(np.where(j == 0, 1, 2) / bands)
    return scales * np.cos(np.pi * j * (m + 0.5) / bands)
    # END SOLUTION


check(dct_matrix)

# %% [markdown]
# ## 7. MFCCs
#
# Put the stages together, with the constants of the first cell. The logarithm is the natural one.
#
# $$C = \log(PF + 10^{-10})\, D$$


# %%
def mfccs(samples: np.ndarray) -> np.ndarray:
    """Return the textbook's MFCCs, as (frames, COEFFICIENTS)."""
    # BEGIN SOLUTION
    power = power_spectrum(split_into_frames(samples, LENGTH, HOP))
    return np.log(power @ mel_filters(BANDS) + 1e-10) @ dct_matrix(BANDS, COEFFICIENTS)
    # END SOLUTION


check(mfccs)

# %%
if check.passed(mfccs, dct_matrix):
    textbook, dct = mfccs(speech), dct_matrix(BANDS, COEFFICIENTS)
    rebuilt = {}
    for kept in (COEFFICIENTS, 13, 4):
        log_bands = textbook[:, :kept] @ dct[:, :kept].T
        rebuilt[f"The bands, rebuilt from {kept} of your MFCCs"] = log_bands - log_bands.max()
    pictures.over_time(rebuilt, HOP / RATE, axis="band")

    change = (mfccs(10 * speech) - textbook).mean(axis=0)
    print("Ten times the amplitude changes the first five by", change[:5].round(2))

# %% [markdown]
# **Question 3.** A louder recording changes only one coefficient. Derive the number that was
# printed. What does a microphone that dulls the high frequencies do to the MFCCs?

# %% [markdown] tags=["answer"]
# Ten times the amplitude is 100 times the power, which adds $\log 100$ to every band. Every cosine
# but the flat one sums to 0, so only $C_0$ moves, by $M \sqrt{1/M} \log 100 = 29.1$. A microphone
# multiplies each band by a factor of its own, at all times. After the logarithm and the DCT, that
# is one fixed vector added to every frame. Subtracting the mean over time removes it.

# %% [markdown]
# ## 8. A running mean
#
# Our networks get features from which the mean has been subtracted. A live recogniser cannot wait
# for the end of the recording, so its mean looks back only, and slowly forgets. It is built from
#
# $$s_t = \lambda\, s_{t-1} + v_t, \qquad s_{-1} = 0.$$


# %%
def fading_sum(terms: np.ndarray, decay: float) -> np.ndarray:
    """Return the sum after each frame, for (frames, columns) terms. It has their shape."""
    # BEGIN SOLUTION
    sums, total = np.empty_like(terms), np.zeros(terms.shape[1])
    for t, term in enumerate(terms):
        total = decay * total + term
        sums[t] = total
    return sums
    # END SOLUTION


check(fading_sum)

# %% [markdown]
# The next function is given. It takes the place of the plain logarithm, and is how asrcore
# normalises. Read it, and then use it to make exactly what our networks read.


# %%
def normalise(band_power: np.ndarray) -> np.ndarray:
    """Return the logarithm of (frames, bands) power, less its running mean."""
    seconds_a_frame = HOP / RATE
    decay = np.exp(-seconds_a_frame / 6)  # it remembers about six seconds
    level = band_power.mean(axis=1, keepdims=True)
    audible = level > 1e-10
    log_bands = np.log(band_power + 1e-6 * level + 1e-30)

    # Loud frames count for more, so a long pause does not drag the mean down.
    weight = audible * level ** (1 / 3)
    total = fading_sum(weight, decay) + 1e-15
    mean = fading_sum(weight * log_bands, decay) / total

    # At first the mean spectrum is just the first phoneme, so its shape is trusted gradually.
    seconds = seconds_a_frame * total**2 / (fading_sum(weight**2, decay) + 1e-30)
    gain = mean.mean(axis=1, keepdims=True)
    mean = gain + (mean - gain) * seconds / (seconds + 0.5)

    # All that is far quieter than the speech looks alike.
    return np.where(audible, np.maximum(log_bands - mean, -10), -10)


# %%
def network_input(samples: np.ndarray) -> np.ndarray:
    """Return normalised MFCCs, as (frames, COEFFICIENTS)."""
    # BEGIN SOLUTION
    power = power_spectrum(split_into_frames(samples, LENGTH, HOP))
    return normalise(power @ mel_filters(BANDS)) @ dct_matrix(BANDS, COEFFICIENTS)
    # END SOLUTION


check(network_input)

# %% [markdown]
# ## 9. A network reads your features
#
# `bigru` is a small network, and here it has no dictionary, so expect it to spell by ear.

# %%
if check.passed(mfccs, network_input):
    features = network_input(speech)
    pictures.over_time({"Your normalised MFCCs": features}, HOP / RATE, "coefficient", height=170)

    trials = {
        "normalised": features,
        "normalised, 40 dB quieter": network_input(speech / 100),
        "textbook": mfccs(speech),
        "textbook, 40 dB quieter": mfccs(speech / 100),
    }
    for kept in (13, 6, 2):
        trials[f"only the first {kept}"] = features * (np.arange(COEFFICIENTS) < kept)
    for name, values in trials.items():
        print(f"{name:>26}: {recognise(ctc_model('bigru'), values)}")

# %% [markdown]
# **Question 4.** The textbook's MFCCs hold all that the normalised ones do. Why does the network's
# reading of them depend on how loud the recording is? And does the last line show that two
# coefficients cannot carry the words?

# %% [markdown] tags=["answer"]
# A network works on inputs like those that it was trained on. The textbook's MFCCs are shifted by
# the recording's gain and microphone, so unless those happen to suit it, it has never met such
# numbers. For the same reason the last lines prove little: they mix the loss of information with
# a mismatch. A fair test would train a new network on two coefficients.

# %% [markdown]
# **Question 5.** MFCCs were designed to drop the pitch. Which two stages do that, and for which
# languages is it a loss?

# %% [markdown] tags=["answer"]
# The wider triangles each add up several harmonics. What ripple is left across the narrow ones
# lies mostly in the quick cosines, which are cut off. In tonal languages, such as Mandarin or
# Yoruba, the pitch tells words apart, so their recognisers gain from a pitch feature or from more
# bands without a DCT.

# %%
check.summary()
