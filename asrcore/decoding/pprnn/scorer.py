"""The beam search's scorer for phonemes: a recurrent network that predicts the next one."""

import numpy as np

from asrcore.decoding.beam import NONE, Arcs, Floats, Ints
from asrcore.decoding.pprnn.indications import START, Predicts, empty_memory

_BITS = 6  # of a state, for each phoneme


class PredictorScorer:
    """Scores each phoneme `weight * log P(phoneme | those before) + bonus`. Silence is free.

    The network remembers everything, but a state is only the last `context` phonemes (at most 9).
    Tokens that agree on those merge, which keeps the beam for the choices that are still open.
    """

    start = 0

    def __init__(self, predictor: Predicts, weight: float, bonus: float, context: int = 5) -> None:
        self.predictor, self.weight, self.bonus = predictor, weight, bonus
        self._mask = (1 << _BITS * context) - 1
        # For each state, the network's memory before its last phoneme ...
        self._before: dict[int, Floats] = {self.start: empty_memory(predictor)[0]}
        # ... and, for those in the beam, its prediction and memory after that phoneme.
        self._after: dict[int, tuple[Floats, Floats]] = {}

    def extend(self, states: Ints, symbols: Ints) -> Arcs:
        asked, rows = np.unique(states, return_inverse=True)
        self._run_network(asked.tolist())
        log_probs = np.stack([prediction for prediction, _ in self._after.values()])[rows, symbols]

        sounds = symbols != START
        grown = np.where(sounds, (states << _BITS | symbols) & self._mask, states)
        # The best token asks first, so writing backwards lets its memory stand for a shared state.
        for old, new in zip(
            states[sounds][::-1].tolist(), grown[sounds][::-1].tolist(), strict=True
        ):
            self._before[new] = self._after[old][1]
        scores = np.where(sounds, self.weight * log_probs + self.bonus, 0)
        return self.finish(grown)._replace(score=scores)

    def finish(self, states: Ints) -> Arcs:
        n = len(states)
        return Arcs(np.arange(n), states, np.zeros(n), np.full(n, NONE))

    def _run_network(self, states: list[int]) -> None:
        """One batch for the states that are new. Most that `extend` offers never come back."""
        if new := [state for state in states if state not in self._after]:
            last = np.array(new) & (1 << _BITS) - 1
            log_probs, memory = self.predictor.step(last, np.stack([self._before[s] for s in new]))
            self._after.update(zip(new, zip(log_probs, memory, strict=True), strict=True))
        self._after = {state: self._after[state] for state in states}
