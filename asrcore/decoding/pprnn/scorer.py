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
        self._context_mask = (1 << _BITS * context) - 1
        # For each state, the network's memory before its last phoneme ...
        self._before: dict[int, Floats] = {self.start: empty_memory(predictor)[0]}
        # ... and, for those in the beam, its prediction and memory after that phoneme.
        self._after: dict[int, tuple[Floats, Floats]] = {}

    def extend(self, states: Ints, symbols: Ints) -> Arcs:
        asked, rows = np.unique(states, return_inverse=True)
        self._run_network(asked.tolist())
        log_probs = np.stack([prediction for prediction, _ in self._after.values()])[rows, symbols]

        is_phoneme = symbols != START
        grown = np.where(is_phoneme, (states << _BITS | symbols) & self._context_mask, states)
        moves = list(zip(states[is_phoneme].tolist(), grown[is_phoneme].tolist(), strict=True))
        # The best token asks first, so writing backwards lets its memory stand for a shared state.
        for old, new in reversed(moves):
            self._before[new] = self._after[old][1]
        scores = np.where(is_phoneme, self.weight * log_probs + self.bonus, 0)
        return self.finish(grown)._replace(score=scores)

    def finish(self, states: Ints) -> Arcs:
        n = len(states)
        return Arcs(np.arange(n), states, np.zeros(n), np.full(n, NONE))

    def _run_network(self, states: list[int]) -> None:
        """Step the network for the states that are new to the beam, and forget those that left."""
        if new := [state for state in states if state not in self._after]:
            last_phonemes = np.array(new) % (1 << _BITS)
            before = np.stack([self._before[state] for state in new])
            log_probs, after = self.predictor.step(last_phonemes, before)
            for row, state in enumerate(new):
                self._after[state] = log_probs[row], after[row]
        self._after = {state: self._after[state] for state in states}
