# %% [markdown]
# # Homework 4: adapt a model, and report who gains
#
# A recogniser works worse on voices unlike those that it was trained on. A little more training on
# the new voices, called adaptation, mends much of that. But one overall error rate can hide a group
# that is left behind, and a small test set can show a gap that is only chance. You will run a whole
# experiment on this question:
#
# > If we adapt to one group of speakers, do the others gain as much? Would the same amount of
# speech > from all groups serve them better?
#
# **The speech.** So that nothing needs downloading, a small synthesiser says strings of digits.
# Each of its speakers has a vocal tract, pitch, accent, tempo and room noise of their own, drawn at
# random for one of three groups: low, middle and high voices. The network, the training, the errors
# and the statistics are real. **The speakers are not.** They are robots with ten words, so what you
# find says nothing about men, women, children or any accent, and the gains are far larger than on
# free speech.
#
# To study people, give `CORPUS` a folder or table of English recordings, and `COLUMN` its heading
# for the groups. A CSV file with the headings `file`, `text`, `speaker` and one more is enough.
# Record only people who agree to it.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and run the cell. Its
# last line, `check(...)`, compares your function with asrcore's own.

# %%
import numpy as np
import pandas as pd
import torch
from torch.nn.utils.rnn import pad_sequence

from asrcore.corpora.examples import example_clips
from asrcore.evaluation.leaderboard import shipped_scores
from asrcore.homework import pictures
from asrcore.homework.checks.experiment import check
from asrcore.homework.materials import ctc_model, features_of, recognise, trainable_network
from asrcore.homework.speech import load_speech
from asrcore.language.normaliser import normalise_pair
from asrcore.networks.layers import SpeechNetwork

Array = np.ndarray
Random = np.random.Generator

# %% tags=["parameters"]
CORPUS, COLUMN = None, None  # or your own, such as "recordings/table.csv", "accent"
SPEAKERS, UTTERANCES = 27, 4  # at most so many in a group, and from a speaker
MODEL = "conv-rnn"
STEPS, LEARNING_RATE = 60, 2e-4
RESAMPLES, EXPERIMENTS = 2000, 100
SEED = 0

# %%
model = ctc_model(MODEL)
speech = load_speech(model, CORPUS, COLUMN, SPEAKERS, UTTERANCES, SEED)
speech["features"] = [features_of(model, recording) for recording in speech.recording]
speech.groupby("group").agg(speakers=("speaker", "nunique"), utterances=("speaker", "size"))

# %%
speech.recording.iloc[0]  # listen to some others too, such as the last

# %% [markdown]
# **Question 1.** Before you run anything: what do you expect, and which comparison will decide it?
# Why should you write that down now?

# %% [markdown] tags=["answer"]
# For example: "Adapting to one group helps all, but least the group that is most unlike it. For
# that group, the mixed model will have a lower WER than the narrow one, with a paired 95% interval
# that leaves out 0." Three systems and three groups allow dozens of comparisons, and each has a
# chance of 5% to look significant when nothing differs. One that is picked after seeing the results
# proves little.

# %% [markdown]
# ## 1. Counting errors
#
# The word errors of a hypothesis $h$ are the fewest substitutions, deletions and insertions that
# turn the reference $r$ into it. With $d(i, j)$ for the first $i$ words of $r$ and the first $j$ of
# $h$,
#
# $$d(i, j) = \min\bigl(d(i - 1, j - 1) + [r_i \ne h_j],\quad d(i - 1, j) + 1,\quad
# d(i, j - 1) + 1\bigr).$$
#
# Work out the edges, where $i$ or $j$ is 0, yourself. The word error rate of a set of utterances is
#
# $$\mathrm{WER} = \frac{\sum_u \text{errors}_u}{\sum_u \text{words in the reference}_u}.$$


# %%
def word_errors(reference: list[str], hypothesis: list[str]) -> int:
    """Return the edit distance between two lists of words."""
    # BEGIN SOLUTION
    d = np.zeros((len(reference) + 1, len(hypothesis) + 1), dtype=int)
    d[:, 0], d[0, :] = range(len(reference) + 1), range(len(hypothesis) + 1)
    for i, wanted in enumerate(reference, 1):
        for j, written in enumerate(hypothesis, 1):
            d[i, j] = min(d[i - 1, j - 1] + (wanted != written), d[i - 1, j] + 1, d[i, j - 1] + 1)
    return int(d[-1, -1])
    # END SOLUTION


check(word_errors)

# %% [markdown]
# ## 2. A fair test
#
# We want to know how the model does on *new* speakers of each group, so no speaker may be in both
# training and test. In each group, draw `round(share * speakers)` of the speakers for training,
# with the generator `random`. If a speaker is in several groups, go by their first row.


# %%
def split_by_speaker(table: pd.DataFrame, share: float, random: Random) -> Array:
    """Return whether each row is for training. The table has the columns speaker and group."""
    # BEGIN SOLUTION
    chosen = []
    for _, rows in table.drop_duplicates("speaker").groupby("group"):
        chosen += list(random.choice(rows.speaker, round(share * len(rows)), replace=False))
    return table.speaker.isin(chosen).to_numpy()
    # END SOLUTION


check(split_by_speaker)

# %% [markdown]
# From the training speakers we make two sets with equally many speakers: a *narrow* one from a
# single group, and a *mixed* one that takes from the groups in turn. If your corpus has only one
# group, they are the same.

# %%
if check.passed(split_by_speaker):
    in_training = split_by_speaker(speech, 1 / 3, np.random.default_rng(SEED))
    pool, test = speech[in_training], speech[~in_training]

    voices = pool.drop_duplicates("speaker")
    largest = voices.group.value_counts(sort=False).idxmax()
    narrow = voices.speaker[voices.group == largest]
    in_turn = voices.groupby("group").cumcount().sort_values(kind="stable").index
    mixed = voices.speaker[in_turn[: len(narrow)]]
    training_sets = {
        f"adapted to {largest}": pool[pool.speaker.isin(narrow)],
        "adapted to a mix": pool[pool.speaker.isin(mixed)],
    }
    for name, rows in (training_sets | {"test": test}).items():
        seconds = sum(recording.duration for recording in rows.recording)
        print(f"{name}: {seconds:.0f} s from", rows.groupby("group").speaker.nunique().to_dict())

# %% [markdown]
# ## 3. Adapting
#
# Adapting is ordinary training that starts from trained weights. Write one step of it in PyTorch:
#
# 1. Pad the clips to one length, with `pad_sequence`.
# 2. Call `output = network(batch, lengths)`, where the batch is (clips, frames, width) and
#    `lengths` is a tensor of each clip's own frames. Then `output.heads["letters"]` holds log
#    probabilities as (clips, steps, labels), and `output.lengths` has each clip's own steps.
# 3. Take `torch.nn.functional.ctc_loss`, the function that you wrote in homework 3. Read in its
#    documentation which shapes it wants. Its default reduction gives the mean loss per letter. Set
#    `zero_infinity`, so that a clip too short for its text does no harm.
# 4. Compute the gradient, clip its norm to 1 with `torch.nn.utils.clip_grad_norm_`, and update.
#
# Leave the network in evaluation mode. A few clips would spoil the statistics of its batch norm.


# %%
def training_step(
    network: SpeechNetwork,
    optimiser: torch.optim.Optimizer,
    features: list[torch.Tensor],
    targets: list[list[int]],
) -> float:
    """Update the network on clips of (frames, width) and their labels. Return the loss."""
    # BEGIN SOLUTION
    frames = torch.tensor([len(clip) for clip in features])
    output = network(pad_sequence(features, batch_first=True), frames)
    loss = torch.nn.functional.ctc_loss(
        output.heads["letters"].transpose(0, 1),
        torch.tensor([label for target in targets for label in target]),
        output.lengths,
        torch.tensor([len(target) for target in targets]),
        zero_infinity=True,
    )
    optimiser.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimiser.step()
    return loss.item()
    # END SOLUTION


check(training_step)

# %% [markdown]
# The next cell trains both networks with your step, and scores them and the original. It may take a
# few minutes. `STEPS` and `LEARNING_RATE` are fixed beforehand. If you want to tune them, set aside
# more speakers for that, and never use the test speakers.


# %%
def adapt(rows: pd.DataFrame) -> tuple[SpeechNetwork, list[float]]:
    """Train a fresh copy of the model on batches of four rows. Return it, and its losses."""
    network, losses = trainable_network(model), []
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    random = np.random.default_rng(SEED)
    for _ in range(STEPS):
        batch = rows.sample(min(4, len(rows)), random_state=random)
        targets = [model.alphabet.encode(text) for text in batch.reference]
        losses.append(training_step(network, optimiser, list(batch.features), targets))
    return network, losses


def score(network: SpeechNetwork, rows: pd.DataFrame) -> pd.DataFrame:
    """Recognise each row greedily, and return its texts, words and errors."""
    results = rows[["speaker", "group", "reference"]].copy()
    results["hypothesis"] = [recognise(model, features, network) for features in rows.features]
    pairs = list(map(normalise_pair, results.reference, results.hypothesis))
    results["words"] = [len(reference.split()) for reference, _ in pairs]
    results["errors"] = [word_errors(*map(str.split, pair)) for pair in pairs]
    return results


if check.passed(word_errors, split_by_speaker, training_step):
    networks, losses = {"original": trainable_network(model)}, {}
    for name, rows in training_sets.items():
        networks[name], losses[name] = adapt(rows)
    pictures.curves(np.arange(STEPS), losses, "Step", "Training loss per letter", log=True)

    results = {name: score(network, test) for name, network in networks.items()}
    print(f"{'reference':>20}: {test.reference.iloc[-1]}")
    for name, table in results.items():
        print(f"{name:>20}: {table.hypothesis.iloc[-1]}")

# %% [markdown]
# ## 4. How sure is an error rate?
#
# Other test speakers would have given another WER. The bootstrap (Bisani and Ney, 2004) estimates
# by how much, by letting our $n$ speakers stand in for all who might have come:
#
# 1. Draw $n$ speakers from the $n$, with replacement. Each brings all their utterances.
# 2. Compute the WER of that resample.
# 3. Repeat many times. The middle 95% of these rates is the interval.
#
# It will run often, so add up each speaker's errors and words once, before you draw.


# %%
def bootstrap_interval(
    errors: Array, words: Array, speakers: Array, resamples: int, random: Random
) -> tuple[float, float]:
    """Return the 95% interval of the WER, as fractions. Each array has a value per utterance."""
    # BEGIN SOLUTION
    names, numbers = np.unique(speakers, return_inverse=True)
    errors_of, words_of = np.bincount(numbers, errors), np.bincount(numbers, words)
    drawn = random.integers(len(names), size=(resamples, len(names)))
    rates = errors_of[drawn].sum(axis=1) / words_of[drawn].sum(axis=1)
    low, high = np.quantile(rates, [0.025, 0.975])
    return float(low), float(high)
    # END SOLUTION


check(bootstrap_interval)

# %% [markdown]
# Why speakers, and not utterances? In a simulation we know the true WER, so we can count how often
# an interval holds it. Here it is 20%, and each of 18 speakers has a rate of their own. To resample
# utterances, we give each a speaker to itself.
#
# The last lines try both ways on real people: the errors of `conv-rnn` on LibriSpeech's test-clean,
# whose counts come with asrcore.

# %%
if check.passed(bootstrap_interval):
    random = np.random.default_rng(SEED)
    speakers, words = np.arange(18).repeat(20), np.full(18 * 20, 10)
    simulated = [
        random.binomial(words, random.beta(2, 8, 18)[speakers]) for _ in range(EXPERIMENTS)
    ]
    for unit, ids in {"utterances": np.arange(len(words)), "speakers": speakers}.items():
        intervals = [bootstrap_interval(errors, words, ids, 500, random) for errors in simulated]
        pictures.coverage(intervals, 0.2, f"Simulated experiments, resampling {unit}")

    real = shipped_scores("test-clean")["conv-rnn", "greedy"]
    counts = real.errors.to_numpy(), real.table.words.to_numpy()
    for unit, column in {"utterances": real.table.id, "speakers": real.table.speaker}.items():
        low, high = bootstrap_interval(*counts, column.to_numpy(), 500, random)
        print(f"test-clean, over its {column.nunique():,} {unit}: {low:.1%} to {high:.1%}")

# %% [markdown]
# **Question 2.** Why do the intervals over utterances miss so often? You can pay for twice as much
# test speech: what should you buy?

# %% [markdown] tags=["answer"]
# A speaker's utterances are easy or hard together, so 360 of them hold much less evidence than 360
# independent ones would. Resampling utterances measures only what more speech from *these* speakers
# would change. Buy new speakers: more from the same ones does not shrink the part of the variance
# that lies between speakers. Even the intervals over speakers hold the truth somewhat less than 95%
# of the time, since a percentile bootstrap is too narrow when the speakers are few.

# %% [markdown]
# ## 5. The report
#
# Give each group its size, its WER and its interval. A bootstrap over fewer than five speakers says
# nothing, so such a group gets `np.nan` for both ends, and a hollow dot in the picture.


# %%
def report_by_group(results: pd.DataFrame, resamples: int, random: Random) -> pd.DataFrame:
    """Return a row for each group, with the columns speakers, words, wer, low and high.

    `results` has a row for each utterance, with the columns speaker, group, words and errors.
    """
    # BEGIN SOLUTION
    report = {}
    for group, rows in results.groupby("group"):
        speakers, words = rows.speaker.nunique(), rows.words.sum()
        low, high = np.nan, np.nan
        if speakers >= 5:
            columns = rows.errors.to_numpy(), rows.words.to_numpy(), rows.speaker.to_numpy()
            low, high = bootstrap_interval(*columns, resamples, random)
        report[group] = speakers, words, rows.errors.sum() / words, low, high
    headings = ["speakers", "words", "wer", "low", "high"]
    return pd.DataFrame.from_dict(report, orient="index", columns=headings)
    # END SOLUTION


check(report_by_group)

# %%
if check.passed(word_errors, split_by_speaker, training_step, report_by_group):
    random = np.random.default_rng(SEED)
    reports = {name: report_by_group(table, RESAMPLES, random) for name, table in results.items()}
    pictures.error_rates(reports)
    print(pd.concat(reports).round(3).to_string())

# %% [markdown]
# ## 6. Is one system better?
#
# Two intervals may overlap although one system beats the other for every single speaker. Both were
# tested on the same speakers, so compare them on the same resamples, and take the interval of
#
# $$\Delta = \mathrm{WER}_\text{after} - \mathrm{WER}_\text{before}.$$
#
# Both rates have the same denominator, so this can be very short.


# %%
def paired_interval(
    before: Array, after: Array, words: Array, speakers: Array, resamples: int, random: Random
) -> tuple[float, float]:
    """Return the 95% interval of the change in WER, given each utterance's errors in both."""
    # BEGIN SOLUTION
    return bootstrap_interval(after - before, words, speakers, resamples, random)
    # END SOLUTION


check(paired_interval)

# %%
if check.passed(word_errors, split_by_speaker, training_step, paired_interval):
    random = np.random.default_rng(SEED)
    first, second = training_sets
    print(f"The change in WER, in points, from “{first}” to “{second}”:")
    for group, rows in results[first].groupby("group"):
        before, after = rows.errors.to_numpy(), results[second].errors[rows.index].to_numpy()
        line = f"{group:>12}: {100 * (after - before).sum() / rows.words.sum():+5.1f}"
        if rows.speaker.nunique() >= 5:
            columns = before, after, rows.words.to_numpy(), rows.speaker.to_numpy()
            low, high = paired_interval(*columns, RESAMPLES, random)
            line += f"  ({100 * low:+.1f} to {100 * high:+.1f})"
        print(line)

# %% [markdown]
# **Question 3.** Answer the experiment's question in three sentences, with your numbers. What may
# you say of a group whose interval includes 0?

# %% [markdown] tags=["answer"]
# A good answer gives the WER of each group before and after, then the paired change for the group
# that was named in question 1, with its interval and its number of speakers, and says that these
# are synthetic voices saying digits. Typically all groups gain a great deal from either set, since
# most of what is learnt is the synthesiser and its ten words. The narrow model leaves the high
# voices furthest behind, and the mix helps them most. An interval that includes 0 does not show
# that the systems are equal. It shows that this test cannot tell which is better, and its ends say
# how large a difference may have been missed.

# %% [markdown]
# ## 7. What did it cost?
#
# The four clips that come with asrcore are ordinary sentences, in much more natural synthetic
# voices. They are too few for an interval, so they can raise a suspicion, but not settle it.

# %%
if check.passed(word_errors, split_by_speaker, training_step):
    sentences = pd.DataFrame(
        [(c.speaker, "", c.text, features_of(model, c.read())) for c in example_clips()],
        columns=["speaker", "group", "reference", "features"],
    )
    for name, network in networks.items():
        table = score(network, sentences)
        errors = f"{table.errors.sum()} errors in {table.words.sum()} words"
        print(f"{name:>20}: {errors}; “{table.hypothesis[0]}”")

# %% [markdown]
# **Question 4.** Why might adapting harm ordinary English? How would you measure that
# properly, and how could you lessen it? Try ten times the `LEARNING_RATE`.

# %% [markdown] tags=["answer"]
# Nothing in the loss asks the network to keep what it knew, so it bends all speech towards the ten
# digits, and more so the further its weights move. This is called catastrophic forgetting. To
# measure it, take a paired interval on ordinary speech from many speakers. To lessen it, mix such
# speech into each batch, take fewer or smaller steps, freeze most layers, or pull the weights back
# towards where they started. The command `asrcore train adapt` does the last.

# %% [markdown]
# **Question 5.** Name three sources of doubt that your intervals do not cover. Run the notebook
# again with another `SEED`: which of your conclusions stay?

# %% [markdown] tags=["answer"]
# The intervals cover the choice of test speakers, for these two trained networks. They leave out
# which speakers were drawn for training, and the order of the batches: a claim about the *method*
# needs several seeds. They leave out the several comparisons that were made. Above all they leave
# out whether the speakers are like those who will use the system, and these are not. In a real
# corpus, groups also differ in microphones, rooms and topics, so a gap does not name its own cause.
# Expect the large gain from adapting to stay, and gaps of a few points to come and go.

# %%
check.summary()
