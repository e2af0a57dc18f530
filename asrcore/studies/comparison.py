"""Dhande and Shaikh's comparison beside ours. Every verdict here is worked out from the scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from asrcore.evaluation import bootstrap
from asrcore.evaluation.leaderboard import DEV_CLEAN, shipped_scores
from asrcore.evaluation.scores import Scores
from asrcore.studies.training_curves import Curves


class Published(NamedTuple):
    """A row of the paper's Table 1."""

    train_loss: float
    train_mse: float
    valid_loss: float
    valid_mse: float


PUBLISHED = {
    "srnn": Published(111.646, 14990.1, 104.336, 13686.1),
    "lstm": Published(770.269, 671984, 664.867, 510042),
    "gru": Published(102.964, 12855.1, 97.0203, 11871.8),
    "bisrnn": Published(103.952, 13129.5, 98.8551, 12433.4),
    "bilstm": Published(770.382, 672207, 668.245, 517052),
    "bigru": Published(69.7156, 6100.63, 87.0962, 9984.63),
}
# A second direction takes 5% off the loss of the paper's simple RNN, and 10% off its GRU's.
LARGE_GAIN = 0.08
PUBLISHED_HOURS, PUBLISHED_EPOCHS = 100, 20
# By cell: the start of the paper's recipe, and of ours, on one core of the same CPU.
RECIPE_RUNS = {cell: (f"paper-{cell}", f"ours-{cell}-cpu") for cell in ("gru", "lstm")}
SECOND_SEED = "-seed-2"

HOLDS, FAILS, UNSETTLED = "Holds", "Does not hold", "Too close to call"

Runs = Mapping[str, Curves]


@dataclass(frozen=True)
class Conclusion:
    claim: str  # the paper's, in our words
    verdict: str
    evidence: str


@dataclass(frozen=True)
class Experiment:
    """The six networks: their runs, and their greedy scores on all of dev-clean."""

    runs: Runs
    scores: Mapping[str, Scores]

    @classmethod
    def shipped(cls, runs: Runs) -> "Experiment | None":
        """Return the shipped experiment, or None unless all six have scores by one normaliser."""
        saved = shipped_scores(DEV_CLEAN)
        if not all(name in runs and (name, "greedy") in saved for name in PUBLISHED):
            return None
        scores = {name: saved[name, "greedy"] for name in PUBLISHED}
        return cls(runs, scores) if len({s.normaliser for s in scores.values()}) == 1 else None

    def validation_table(self) -> pd.DataFrame:
        rows = []
        for name, paper in PUBLISHED.items():
            ours = self.scores[name].summary
            rows.append(
                {
                    "Validation": name,
                    "Loss, paper": paper.valid_loss,
                    "Loss, ours": ours["loss"],
                    "Ours, clips to 10 s": ours["loss_10s"],
                    "“MSE”, paper": round(paper.valid_mse),
                    "Mean squared loss, ours": round(ours["loss_squared"] or 0),
                    "Our CER %": 100 * ours["cer"],
                    "Our WER %": 100 * ours["wer"],
                }
            )
        return pd.DataFrame(rows).round(1)

    def training_table(self) -> pd.DataFrame:
        rows = []
        for name, paper in PUBLISHED.items():
            run = self.runs[name]
            rows.append(
                {
                    "Training": name,
                    "Loss, paper": paper.train_loss,
                    "Loss, ours": run.last("train", "loss"),
                    "“MSE”, paper": round(paper.train_mse),
                    "Mean squared loss, ours": round(run.last("train", "loss_squared") or 0),
                }
            )
        return pd.DataFrame(rows).round(1)

    def differences(self) -> str:
        """Return the sentences that say how our experiment differs from the paper's."""
        facts = [self.runs[name].facts for name in PUBLISHED]
        epochs = sorted({round(run["epochs"]) for run in facts})
        span = str(epochs[0]) + (f" to {epochs[-1]}" if len(epochs) > 1 else "")
        return (
            f"The paper trained for {PUBLISHED_EPOCHS} epochs on {PUBLISHED_HOURS} hours of "
            f"LibriSpeech's train-clean-100. We trained for {span} epochs on "
            f"{facts[0]['hours']:.1f} hours of more mixed speech, with noise and reverberation "
            "added, so our training loss is of other, harder clips. Both validate on dev-clean. "
            "A loss grows with the length of a clip, and the paper does not say whether it "
            "dropped long ones, so ours is given for all clips and for those of up to 10 s. "
            "It does not define its “MSE”; its values fit the mean of the squared loss."
        )

    def seed_spread(self, name: str = "loss") -> float:
        """Return the most that a second seed moved a network's last validation figure."""
        pairs = [
            (self.runs[model].last("valid", name), again.last("valid", name))
            for model in PUBLISHED
            if (again := self.runs.get(model + SECOND_SEED))
        ]
        return max((abs(a - b) for a, b in pairs if a and b), default=0.0)

    def rule(self) -> str:
        """Return the sentences that say how the verdicts are reached."""
        repeated = [name for name in PUBLISHED if name + SECOND_SEED in self.runs]
        rule = "One network is called better than another only if its loss on dev-clean is lower "
        sizes = (
            f" A gain is “a great deal” above {LARGE_GAIN:.0%} of the loss and “next to nothing” "
            "below that, which is midway between the paper's two gains from a second direction."
        )
        if not repeated:
            return f"{rule}by more than the choice of speakers explains.{sizes}"
        return (
            f"Training {' and '.join(repeated)} again with another seed moved the loss by "
            f"{'up to ' if len(repeated) > 1 else ''}{self.seed_spread():.1f} and the CER by "
            f"{100 * self.seed_spread('cer'):.1f} points. "
            f"{rule}by more than that, and by more than the choice of speakers explains.{sizes}"
        )

    def conclusions(self) -> list[Conclusion]:
        return [
            self._best(),
            self._lstms(),
            Conclusion(
                "A second direction helps a GRU a great deal.",
                self._gains("bigru", "gru", LARGE_GAIN),
                self._quote_both("bigru", "gru"),
            ),
            self._simple_rnn_directions(),
            Conclusion(
                "A GRU does better than a simple RNN.",
                self._gains("gru", "srnn"),
                self._quote_both("gru", "srnn"),
            ),
            self._more_epochs(),
        ]

    def _loss(self, name: str) -> float:
        return self.scores[name].summary["loss"] or math.nan

    def _gains(self, first: str, second: str, share: float = 0.0) -> str:
        """Return the verdict on: the first's loss is below the second's by over this share."""
        both = self.scores[first].beside(self.scores[second]).dropna(subset=["loss", "other_loss"])
        allowed = (1 - share) * both.other_loss
        margin = bootstrap.difference(allowed, both.loss, [1] * len(both), both.speaker)
        return self._verdict(margin.value) if margin.significant else UNSETTLED

    def _verdict(self, *margins: float) -> str:
        """Return the verdict on: each of these differences in loss is above zero."""
        if all(margin > self.seed_spread() for margin in margins):
            return HOLDS
        if all(margin < -self.seed_spread() for margin in margins):
            return FAILS
        return UNSETTLED

    def _quote(self, name: str) -> str:
        cer = self.scores[name].summary["cer"]
        return f"{name} has a loss of {self._loss(name):.1f} (CER {cer:.1%})"

    def _quote_both(self, first: str, second: str) -> str:
        return f"Here {self._quote(first)}, and {self._quote(second)}."

    def _best(self) -> Conclusion:
        rival = min((name for name in PUBLISHED if name != "bigru"), key=self._loss)
        return Conclusion(
            "The bidirectional GRU is the best of the six.",
            self._gains("bigru", rival),
            f"{self._quote_both('bigru', rival)} {rival} is the best of the other five.",
        )

    def _simple_rnn_directions(self) -> Conclusion:
        # A gain that cannot be told from chance has not been measured, so it settles nothing.
        is_measured = self._gains("bisrnn", "srnn") != UNSETTLED
        is_large = self._gains("bisrnn", "srnn", LARGE_GAIN) if is_measured else UNSETTLED
        return Conclusion(
            "A second direction does next to nothing for a simple RNN.",
            {HOLDS: FAILS, FAILS: HOLDS, UNSETTLED: UNSETTLED}[is_large],
            self._quote_both("bisrnn", "srnn"),
        )

    def _lstms(self) -> Conclusion:
        stuck = PUBLISHED["lstm"].valid_loss, PUBLISHED["bilstm"].valid_loss
        learnt = min(stuck) / 2  # a loss below this has plainly fallen
        verdict = self._verdict(self._loss("lstm") - learnt, self._loss("bilstm") - learnt)
        evidence = f"The paper's stayed at {stuck[0]:.0f} and {stuck[1]:.0f}. "
        evidence += self._quote_both("lstm", "bilstm")
        if verdict == FAILS:
            evidence += " Its LSTMs failed to train, which says nothing about LSTMs."
        return Conclusion("The loss of an LSTM does not fall.", verdict, evidence)

    def _more_epochs(self) -> Conclusion:
        gains = []
        for name in PUBLISHED:
            curve = self.runs[name].series["valid", "loss"]
            middle = (curve.epoch - curve.epoch.iloc[-1] / 2).abs().idxmin()
            gains.append(curve.value[middle] - curve.value.iloc[-1])
        return Conclusion(
            "More epochs lower the loss further.",
            self._verdict(*gains),
            f"Over the second half of training, the six validation losses changed by "
            f"{-min(gains):+.1f} to {-max(gains):+.1f}. The learning rate falls towards the end, "
            "which is part of that.",
        )


def recipe_race(runs: Runs) -> pd.DataFrame:
    """Return when each recipe was first measured at the best loss that the paper's reached."""
    rows = []
    for cell, names in RECIPE_RUNS.items():
        if not all(name in runs and ("valid", "loss") in runs[name].series for name in names):
            continue
        paper_curve, our_curve = (runs[name].series["valid", "loss"] for name in names)
        goal = paper_curve.value.min()
        # Where our run never got there, its cells stay empty.
        paper = paper_curve[paper_curve.value <= goal][["cpu_seconds", "hours"]].min()
        ours = our_curve[our_curve.value <= goal][["cpu_seconds", "hours"]].min()
        rows.append(
            {
                "Cell": cell,
                "Loss reached": goal,
                "CPU minutes, paper's": paper.cpu_seconds / 60,
                "CPU minutes, ours": ours.cpu_seconds / 60,
                "Times sooner": paper.cpu_seconds / ours.cpu_seconds,
                "Hours heard, paper's": paper.hours,
                "Hours heard, ours": ours.hours,
                "Times less speech": paper.hours / ours.hours,
            }
        )
    return pd.DataFrame(rows).round(1)
