# %% [markdown]
# # Homework 3: CTC's forward pass and prefix search
#
# A transcript says which letters were spoken, but not when. Connectionist temporal classification
# (Graves et al., 2006) does without the timing. At each step $t$ the network gives a probability
# $y_t(k)$ to each label $k$: the letters, and a *blank* that writes nothing. A *path* $\pi$ picks
# one label at each step, and the probability of a text $\ell$ is that of all the paths that spell
# it:
#
# $$P(\ell) = \sum_{\pi \,:\, \mathrm{collapse}(\pi) = \ell}\ \prod_t y_t(\pi_t)$$
#
# Training needs this sum for the right text, and recognition needs the text with the largest sum.
# You will write both. The app's lesson "CTC" shows the same trellis and beam.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and run the cell. Its
# last line, `check(...)`, compares your function with asrcore's own on several inputs. Labels are
# integers, **the blank is 0**, and steps and states count from 0.

# %%
import itertools
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

import asrcore
from asrcore.homework import pictures
from asrcore.homework.checks.ctc import check
from asrcore.homework.materials import ctc_model, example
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.word_search.language_model import language_model

Array = np.ndarray
Prefix = tuple[int, ...]  # the labels of a text so far
Beam = dict[Prefix, tuple[float, float]]
Language = Callable[[Prefix], float]

# %% tags=["parameters"]
# Or a short sentence of your own, such as "me.m4a", and what you said.
AUDIO, TEXT = example("letters"), "Write the right answer, then send two letters to their house."

# %%
model = ctc_model("bigru")
emissions = model.emit(asrcore.read_audio(AUDIO))
speech = emissions.log_probs.astype(float)  # log y, as (steps, labels)
spoken = model.alphabet.encode(as_spoken(TEXT))
emissions.plot()

# %% [markdown]
# ## 1. From a path to a text
#
# First merge each run of equal labels into one, and then drop the blanks. With `_` for the blank,
# `hhe_ll_lo` spells "hello".


# %%
def collapse(path: Sequence[int]) -> list[int]:
    """Return the labels of the text that a path spells."""
    # BEGIN SOLUTION
    return [label for label, _ in itertools.groupby(path) if label != 0]
    # END SOLUTION


check(collapse)

# %% [markdown]
# ## 2. The definition, as it stands
#
# Compute $P(\ell)$ by listing every path, with `itertools.product`. This is hopeless for real
# speech, but it is hard to get wrong, so you can test the quick method against it.


# %%
def probability_by_listing(probs: Array, target: list[int]) -> float:
    """Return the probability of the target, given y as (steps, labels)."""
    # BEGIN SOLUTION
    steps, labels = probs.shape
    paths = itertools.product(range(labels), repeat=steps)
    return sum(probs[range(steps), path].prod() for path in paths if collapse(path) == target)
    # END SOLUTION


check(probability_by_listing)

# %%
if check.passed(collapse, probability_by_listing):
    two_steps = np.array([[0.6, 0.4], [0.6, 0.4]])  # the blank, and "a"
    print("The best path spells", collapse(two_steps.argmax(axis=1).tolist()))
    for target in ([], [1], [1, 1]):
        print(f"P({target}) = {probability_by_listing(two_steps, target):.2f}")
    print(f"The recording has 10^{len(speech) * np.log10(speech.shape[1]):.0f} paths.")

# %% [markdown]
# **Question 1.** The best path of these two steps does not spell the best text. Explain the three
# numbers. How many steps does "little" need at the least?

# %% [markdown] tags=["answer"]
# The empty text has only the path `__`, with 0.36, which is the best single path. "a" has three:
# `aa`, `a_` and `_a`, with 0.16 + 0.24 + 0.24 = 0.64. "aa" would need `a_a`, which is three steps.
# Likewise "little" needs seven: six letters, and a blank between the two t's.

# %% [markdown]
# ## 3. The trellis
#
# Paths that have spelled the same part of the text can share the rest of the work. Write the text
# with a blank before, between and after its $U$ symbols, so that "all" becomes `_a_l_l_`. These are
# $2U + 1$ *states*, with the labels $\ell'_s$.
#
# From one step to the next, a path stays in its state or moves on by one. It may also *skip*, which
# is to move on by two, but only if it then still collapses to the text. Work out when that is.


# %%
def trellis_states(target: list[int]) -> tuple[Array, Array]:
    """Return each state's label, and whether a path can skip into it. Both are (states,)."""
    # BEGIN SOLUTION
    labels = np.zeros(2 * len(target) + 1, dtype=int)
    labels[1::2] = target
    can_skip = np.zeros(len(labels), dtype=bool)
    can_skip[2:] = labels[2:] != labels[:-2]  # two states before a blank is another blank
    return labels, can_skip
    # END SOLUTION


check(trellis_states)

# %% [markdown]
# ## 4. The forward pass
#
# Let $\alpha_t(s)$ be the total probability of the paths that are in state $s$ after step $t$. A
# path starts in the first blank or in the first symbol, so $\alpha_0(s) = y_0(\ell'_s)$ for
# $s < 2$, and it is 0 in the other states. After that,
#
# $$\alpha_t(s) = y_t(\ell'_s)\, \bigl(\alpha_{t-1}(s) + \alpha_{t-1}(s - 1) +
# \underbrace{\alpha_{t-1}(s - 2)}_{\text{if it can skip into } s}\bigr).$$


# %%
def forward(probs: Array, target: list[int]) -> Array:
    """Return alpha, as (steps, states)."""
    # BEGIN SOLUTION
    labels, can_skip = trellis_states(target)
    alpha = np.zeros((len(probs), len(labels)))
    alpha[0, :2] = probs[0, labels[:2]]
    for t in range(1, len(probs)):
        arriving = alpha[t - 1].copy()
        arriving[1:] += alpha[t - 1, :-1]
        arriving[2:] += np.where(can_skip[2:], alpha[t - 1, :-2], 0)
        alpha[t] = arriving * probs[t, labels]
    return alpha
    # END SOLUTION


check(forward)

# %% [markdown]
# If every probability is 1, $\alpha$ counts paths. Here are those of "all", with a row for each
# state and a column for each step. Then we try a minute of an untrained network's output.

# %%
if check.passed(forward):
    counts = forward(np.ones((7, 3)), [1, 2, 2]).astype(int)
    print(pd.DataFrame(counts.T, index=list("_a_l_l_")))

    untrained = np.full((2000, 29), 1 / 29)
    print("\nThe largest alpha after a minute:", forward(untrained, spoken)[-1].max())

# %% [markdown]
# ## 5. In logarithms
#
# That 0 is wrong. The smallest float is about $10^{-308}$, and a long product falls below it. So
# keep $\log \alpha$ throughout. Products become sums, and a sum becomes
#
# $$\log(e^a + e^b) = \max(a, b) + \log\bigl(1 + e^{-|a - b|}\bigr),$$
#
# which is `np.logaddexp(a, b)`.


# %%
def log_forward(log_probs: Array, target: list[int]) -> Array:
    """Return log alpha, as (steps, states). It is -inf where no path can be."""
    # BEGIN SOLUTION
    labels, can_skip = trellis_states(target)
    log_alpha = np.full((len(log_probs), len(labels)), -np.inf)
    log_alpha[0, :2] = log_probs[0, labels[:2]]
    for t in range(1, len(log_probs)):
        before = log_alpha[t - 1]
        arriving = before.copy()
        arriving[1:] = np.logaddexp(arriving[1:], before[:-1])
        arriving[2:] = np.logaddexp(arriving[2:], np.where(can_skip[2:], before[:-2], -np.inf))
        log_alpha[t] = arriving + log_probs[t, labels]
    return log_alpha
    # END SOLUTION


check(log_forward)

# %% [markdown]
# The CTC loss is $-\log P(\ell)$. In which states may a path that has spelled the whole text be
# after the last step? The check compares yours with the loss that trains our networks.


# %%
def ctc_loss(log_probs: Array, target: list[int]) -> float:
    """Return minus the log probability of the target, which is inf if no path spells it."""
    # BEGIN SOLUTION
    return -np.logaddexp.reduce(log_forward(log_probs, target)[-1, -2:])
    # END SOLUTION


check(ctc_loss)

# %%
if check.passed(log_forward, ctc_loss):
    log_alpha = log_forward(speech, spoken)
    behind = np.maximum(log_alpha - log_alpha.max(axis=1, keepdims=True), -40)
    title = "Your log α, less the largest of each step"
    pictures.over_time({title: behind}, emissions.hop, axis="state", height=320)

    words = as_spoken(TEXT).split()
    for text in map(" ".join, (words, words[:-1], words[::-1], [])):
        print(f"{ctc_loss(speech, model.alphabet.encode(text)):8.1f} nats: “{text}”")

# %% [markdown]
# **Question 2.** What is the ridge in the picture, and what do its flat stretches mean? How does
# the work of the forward pass grow with the $T$ steps and the $U$ symbols?

# %% [markdown] tags=["answer"]
# The ridge is the alignment that the network believes in, given the sound so far: how much of the
# text has been spoken by each moment. It is flat where no new letter comes, as in a pause or a long
# vowel. Each of the $T(2U + 1)$ cells takes at most three terms, so the work grows as $TU$, while
# the number of paths grows exponentially.

# %% [markdown]
# ## 6. Prefix search
#
# To recognise, we need the best text, and there are too many to try. Prefix beam search (Hannun et
# al., 2014) reads the steps in order, and keeps only the likeliest beginnings of texts. For each
# such *prefix* $g$ it holds two sums over the paths that spell it: $p_b$ for those that end in a
# blank, and $p_s$ for those that end in its last symbol.
#
# At the next step, with probabilities $y$, each prefix passes its probability on:
#
# | the next label | from | to |
# | --- | --- | --- |
# | the blank | $(p_b + p_s)\, y(0)$ | $p_b$ of $g$ |
# | a symbol $k$ that is not the last of $g$ | $(p_b + p_s)\, y(k)$ | $p_s$ of $g + k$ |
# | the last symbol of $g$ again | ? | ? |
#
# The last row is yours to work out from `collapse`. It has two parts.
#
# Whenever a prefix grows, also multiply by `language(longer_prefix)`. That is how knowledge of the
# language comes in. Plain probabilities are enough here, as the sentence is short.


# %%
def extend(beam: Beam, step: Array, language: Language) -> Beam:
    """Return (p_b, p_s) of every prefix after one more step of (labels,). Prune nothing."""
    # BEGIN SOLUTION
    blank: dict[Prefix, float] = defaultdict(float)
    symbol: dict[Prefix, float] = defaultdict(float)
    for prefix, (p_b, p_s) in beam.items():
        blank[prefix] += (p_b + p_s) * step[0]
        for k in range(1, len(step)):
            longer = (*prefix, k)
            if prefix and k == prefix[-1]:
                symbol[prefix] += p_s * step[k]  # the run goes on, and merges
                symbol[longer] += p_b * step[k] * language(longer)  # a blank parts the two
            else:
                symbol[longer] += (p_b + p_s) * step[k] * language(longer)
    return {prefix: (blank[prefix], symbol[prefix]) for prefix in blank | symbol}
    # END SOLUTION


check(extend)

# %% [markdown]
# Before the first step there is only the empty prefix `()`, with $p_b = 1$ and $p_s = 0$. After
# each step, keep the `width` prefixes with the largest $p_b + p_s$.


# %%
def prefix_search(probs: Array, width: int, language: Language) -> list[tuple[Prefix, float]]:
    """Return the last beam's prefixes, each with its p_b + p_s, the best first."""
    # BEGIN SOLUTION
    beam: Beam = {(): (1.0, 0.0)}
    for step in probs:
        ranked = sorted(extend(beam, step, language).items(), key=lambda item: -sum(item[1]))
        beam = dict(ranked[:width])
    return [(prefix, sum(parts)) for prefix, parts in beam.items()]
    # END SOLUTION


check(prefix_search)

# %% [markdown]
# ## 7. Your decoder on speech
#
# For each width, we set the search's own probability of its best text beside the exact one, from
# your forward pass.

# %%
if check.passed(collapse, ctc_loss, prefix_search):
    greedy = collapse(speech.argmax(axis=1).tolist())
    print(f"best path: log P = {-ctc_loss(speech, greedy):6.2f}  {model.alphabet.decode(greedy)}")
    widths, estimates, exact = [1, 2, 4, 8, 16, 32], [], []
    for width in widths:
        best, probability = prefix_search(np.exp(speech), width, lambda prefix: 1.0)[0]
        estimates.append(np.log(probability))
        exact.append(-ctc_loss(speech, list(best)))
        print(f" width {width:2}: log P = {exact[-1]:6.2f}  {model.alphabet.decode(best)}")
    lines = {"by your forward pass": exact, "by your search": estimates}
    pictures.curves(widths, lines, "Width of the beam", "log P of the best text")

# %% [markdown]
# **Question 3.** Why is the search's figure never above the exact one? Does a wider beam always
# give fewer word errors?

# %% [markdown] tags=["answer"]
# The search adds up only those paths whose prefixes stayed in the beam at every step, so its sum is
# a lower bound. A wider beam tends to find a text that the network thinks likelier, but that need
# not be the right one. Once the search finds the network's favourite, the errors that are left are
# the model's, and no width mends them.

# %% [markdown]
# The network spells by ear. Here is the simplest `language` that helps: a prefix pays a heavy price
# whenever its last word stops being, or starting, one of the 5,000 commonest English words.

# %%
english = language_model()
commonest = np.argsort(-english.ngram.unigrams)[:5000]
vocabulary = sorted(english.words[number] + " " for number in commonest)


def dictionary(prefix: Prefix) -> float:
    """Return 1 if some word starts as the prefix's last one does, and else a small factor."""
    text = "".join(model.alphabet.labels[label] for label in prefix)
    last_word = text[text.rfind(" ", 0, -1) + 1 :]  # with its closing space, if it has one
    nearest = vocabulary[min(bisect_left(vocabulary, last_word), len(vocabulary) - 1)]
    return 1.0 if nearest.startswith(last_word) else 1e-4


if check.passed(prefix_search):
    for prefix, score in prefix_search(np.exp(speech), 32, dictionary)[:5]:
        print(f"{np.log(score):7.2f}  {model.alphabet.decode(prefix)}")

# %% [markdown]
# **Question 4.** Which errors can this dictionary mend, and which not? Why can the network not be
# left to prefer real words by itself?

# %% [markdown] tags=["answer"]
# It mends spellings that are no word, and it harms names and rare words. It cannot choose between
# real words that sound alike, such as "write" and "right": that takes the words around them, as an
# n-gram has. In CTC a path's probability is a product over the steps, so given the sound, no label
# depends on the labels that were chosen before it. The network can learn some spelling inside its
# state, but only from its transcripts, which are far less text than a language model reads.

# %%
check.summary()
