"""Keep words whole and apart where a long recording is cut into pieces."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats, Ints
from asrcore.language.alphabet import SPACE

_UNLIKELY = 1e-5  # what a confident network gives to each label that it does not choose


def inside_word(path: Ints, labels: Sequence[str]) -> NDArray[np.bool_]:
    """Return, for each step of a path of labels, whether a cut just before it would split a word.

    Without a space among the labels, only label 0 (silence) is known to lie between words.
    """
    if SPACE not in labels:
        return path != 0
    symbol_steps = path.nonzero()[0]
    is_letter = np.pad(path[symbol_steps] != labels.index(SPACE), 1)
    symbols_before = np.searchsorted(symbol_steps, np.arange(len(path)))
    return is_letter[symbols_before] & is_letter[symbols_before + 1]


def write_spaces(log_probs: Floats, path: Ints, labels: Sequence[str], cuts: Sequence[int]) -> None:
    """Write a space into CTC posteriors wherever their best `path` has none at a cut.

    A network learns from sentences, so it writes no space at either end of a piece. Joined as they
    are, two pieces would make one word of the last word of one and the first word of the next.
    """
    if SPACE not in labels or not cuts:
        return
    space = np.full(len(labels), _UNLIKELY)
    space[labels.index(SPACE)] = 1 - _UNLIKELY * (len(labels) - 1)
    joined = inside_word(path, labels)
    for start, cut in zip([0, *cuts], cuts, strict=False):
        piece = path[start:cut]
        if joined[cut] and piece.any():  # after an empty piece, the space is there already
            # The last step may hold a letter. Dropping a step that repeats another makes room.
            repeats = start + 1 + np.flatnonzero(piece[1:] == piece[:-1])
            spare = repeats[-1] if len(repeats) else cut - 1
            log_probs[spare : cut - 1] = log_probs[spare + 1 : cut]
            log_probs[cut - 1] = np.log(space)
