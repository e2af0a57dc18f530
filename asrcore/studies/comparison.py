"""Dhande and Shaikh's comparison beside ours. Every verdict here is worked out from the scores."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from asrcore.evaluation import bootstrap
from asrcore.evaluation.leaderboard import DEV_CLEAN, shipped_scores
from asrcore.evaluation.scores import Scores
from asrcore.studies.training_curves import Curves

# The paper's Table 1: training loss, training "MSE", validation loss, validation "MSE".
PUBLISHED = {
    "srnn": (111.646, 14990.1, 104.336, 13686.1),
    "lstm": (770.269, 671984, 664.867, 510042),
    "gru": (102.964, 12855.1, 97.0203, 11871.8),
    "bisrnn": (103.952, 13129.5, 98.8551, 12433.4),
    "bilstm": (770.382, 672207, 668.245, 517052),
    "bigru": (69.7156, 6100.63, 87.0962, 9984.63),
}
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
        scores = {m: s for (m, how), s in shipped_scores(DEV_CLEAN).items() if how == "greedy"}
        return cls(runs, scores) if set(PUBLISHED) <= set(scores) & set(runs) else None

    def validation_table(self) -> pd.DataFrame:
        rows = []
        for name, (_, _, loss, squared) in PUBLISHED.items():
            ours = self.scores[name].summary
            rows.append(
                {
                    "Validation": name,
                    "Loss, paper": loss,
                    "Loss, ours": ours["loss"],
                    "Ours, clips to 10 s": ours["loss_10s"],
                    "“MSE”, paper": round(squared),
                    "Mean squared loss, ours": round(ours["loss_squared"]),
                    "Our CER %": 100 * ours["cer"],
                    "Our WER %": 100 * ours["wer"],
                }
            )
        return pd.DataFrame(rows).round(1)

    def training_table(self) -> pd.DataFrame:
        rows = [
            {
                "Training": name,
                "Loss, paper": loss,
                "Loss, ours": self.runs[name].last("train", "loss"),
                "“MSE”, paper": round(squared),
                "Mean squared loss, ours": round(
                    self.runs[name].last("train", "loss_squared") or 0
                ),
            }
            for name, (loss, squared, _, _) in PUBLISHED.items()
        ]
        return pd.DataFrame(rows).round(1)

    def differences(self) -> str:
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
        """The most that a second seed moved a network's last validation figure."""
        pairs = [
            (self.runs[model].last("valid", name), again.last("valid", name))
            for model in PUBLISHED
            if (again := self.runs.get(model + SECOND_SEED))
        ]
        return max((abs(a - b) for a, b in pairs if a and b), default=0.0)

    def rule(self) -> str:
        repeated = [name for name in PUBLISHED if name + SECOND_SEED in self.runs]
        seeds = (
            f"Training {' and '.join(repeated)} again with another seed moved the loss by "
            f"{'up to ' * (len(repeated) > 1)}{self.seed_spread():.1f} and the CER by "
            f"{100 * self.seed_spread('cer'):.1f} points. "
        )
        return seeds * bool(repeated) + (
            "One network is called better than another only if its loss on dev-clean is lower "
            + "by more than that, and " * bool(repeated)
            + "by more than the choice of speakers explains."
        )

    def beats(self, first: str, second: str) -> bool:
        a, b = self.scores[first].table, self.scores[second].table
        both = a.merge(b[["id", "loss"]], on="id").dropna(subset=["loss_x", "loss_y"])
        gap = bootstrap.difference(both.loss_x, both.loss_y, [1] * len(both), both.speaker)
        return gap.significant and -gap.value > self.seed_spread()

    def conclusions(self) -> list[Conclusion]:
        no_gain = self._duel("bisrnn", "srnn")
        return [
            self._best(),
            self._lstms(),
            Conclusion("A second direction helps a GRU a great deal.", *self._duel("bigru", "gru")),
            Conclusion(
                "A second direction does next to nothing for a simple RNN.",
                FAILS if no_gain[0] == HOLDS else HOLDS,
                no_gain[1],
            ),
            Conclusion("A GRU does better than a simple RNN.", *self._duel("gru", "srnn")),
            self._more_epochs(),
        ]

    def _quote(self, name: str) -> str:
        ours = self.scores[name].summary
        return f"{name} has a loss of {ours['loss']:.1f} (CER {ours['cer']:.1%})"

    def _duel(self, first: str, second: str) -> tuple[str, str]:
        wins, loses = self.beats(first, second), self.beats(second, first)
        verdict = HOLDS if wins else FAILS if loses else UNSETTLED
        return verdict, f"Here {self._quote(first)}, and {self._quote(second)}."

    def _best(self) -> Conclusion:
        others = (name for name in PUBLISHED if name != "bigru")
        rival = min(others, key=lambda name: self.scores[name].summary["loss"])
        verdict, evidence = self._duel("bigru", rival)
        evidence += f" {rival} is the best of the other five."
        return Conclusion("The bidirectional GRU is the best of the six.", verdict, evidence)

    def _lstms(self) -> Conclusion:
        names = ("lstm", "bilstm")
        stuck = [PUBLISHED[name][2] for name in names]
        learnt = all(self.scores[name].summary["loss"] < min(stuck) / 2 for name in names)
        evidence = (
            f"The paper's stayed at {stuck[0]:.0f} and {stuck[1]:.0f}. Here "
            f"{self._quote('lstm')}, and {self._quote('bilstm')}."
        )
        lesson = " Its LSTMs failed to train, which says nothing about LSTMs."
        verdict = FAILS if learnt else HOLDS
        return Conclusion("The loss of an LSTM does not fall.", verdict, evidence + lesson * learnt)

    def _more_epochs(self) -> Conclusion:
        gains = []
        for name in PUBLISHED:
            rows = self.runs[name].series["valid", "loss"]
            halfway = rows.value[(rows.epoch - rows.epoch.iloc[-1] / 2).abs().idxmin()]
            gains.append(halfway - rows.value.iloc[-1])
        return Conclusion(
            "More epochs lower the loss further.",
            HOLDS if min(gains) > self.seed_spread() else UNSETTLED,
            f"Over the second half of training, the six validation losses changed by "
            f"{-min(gains):+.1f} to {-max(gains):+.1f}. The learning rate falls towards the end, "
            "which is part of that.",
        )


def recipe_race(runs: Runs) -> pd.DataFrame:
    """When each recipe was first measured at the best loss that the paper's reached."""
    rows = []
    for cell, names in RECIPE_RUNS.items():
        found = [runs[name].series.get(("valid", "loss")) for name in names if name in runs]
        if len(found) < 2 or found[0] is None or found[1] is None:
            continue
        goal = found[0].value.min()
        # Where our run never got there, its cells stay empty.
        paper, ours = (c[c.value <= goal][["cpu_seconds", "hours"]].min() for c in found)  # type: ignore[index,union-attr]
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
