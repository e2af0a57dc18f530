"""Sort a corpus's utterances into groups, by one of its columns or by their length."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from asrcore.corpora.account import abridged
from asrcore.corpora.corpus import Corpus
from asrcore.corpora.tables import heading_key
from asrcore.errors import InputError
from asrcore.evaluation.scores import Scores

LENGTH = "length"
NO_VALUE = "(no value)"
_MOST_NUMBERS = 12  # a column with more different numbers than this is a measurement
_IDENTIFIER = re.compile(r"speaker|spk|client|(^|[\W_])id$")  # its numbers are names


def column_names(corpus: Corpus) -> list[str]:
    """Return what the corpus's errors can be broken down by."""
    names = {name: None for utterance in corpus.utterances for name in utterance.fields if name}
    return list(names | {LENGTH: None})


def find_column(corpus: Corpus, name: str) -> str:
    """Return the column that a user means. Common Voice's "accents" also answers to "accent"."""
    known = column_names(corpus)
    by_key = {heading_key(column): column for column in known}
    key = heading_key(name)
    if column := name if name in known else by_key.get(key) or by_key.get(f"{key}s"):
        return column
    raise InputError(f"{corpus.name} has no column {name!r}; it has {abridged(known, 30)}")


def group_utterances(corpus: Corpus, column: str, scored: Sequence[Scores]) -> pd.Series:
    """Return each utterance's group by its id, as categories in the order in which to list them.

    Lengths come from `scored`.
    """
    if column == LENGTH and not any(LENGTH in u.fields for u in corpus.utterances):
        return group_by_length(scored)

    values = pd.Series(
        {u.id: " ".join(u.fields.get(column, "").split()) for u in corpus.utterances}
    )
    given = values[values != ""]
    numbers = pd.to_numeric(given, errors="coerce")
    are_numbers = np.isfinite(numbers).all()
    if are_numbers and numbers.nunique() > _MOST_NUMBERS and not _IDENTIFIER.search(column):
        groups = _quarters(numbers, "")
    elif are_numbers:
        groups = given.astype(pd.CategoricalDtype(given.iloc[numbers.argsort()].unique()))
    else:
        groups = _names(given, ignore_case=column != "speaker")
    groups = groups.reindex(values.index)
    if NO_VALUE not in groups.cat.categories:
        groups = groups.cat.add_categories(NO_VALUE)
    return groups.fillna(NO_VALUE).cat.remove_unused_categories()


def group_by_length(scored: Sequence[Scores]) -> pd.Series:
    """Return each utterance's range of seconds, or of words if no system read the recordings."""
    tables = [scores.table.set_index("id") for scores in scored]
    timed = [table for table in tables if table.duration.notna().all()]
    return _quarters(timed[0].duration, " s") if timed else _quarters(tables[0].words, " words")


def _names(values: pd.Series, ignore_case: bool) -> pd.Series:
    """Return the values as categories. "Male" and "male" become whichever is commoner."""
    if ignore_case:
        spellings: dict[str, str] = {}
        for value, _ in Counter(values).most_common():
            spellings.setdefault(value.casefold(), value)
        values = values.map(lambda value: spellings[value.casefold()])
    return values.astype(pd.CategoricalDtype(sorted(set(values), key=str.casefold)))


def _quarters(numbers: pd.Series, unit: str) -> pd.Series:
    """Cut numbers into up to four ranges of about equal counts, at edges of three digits."""
    quartiles = numbers.quantile([0.25, 0.5, 0.75], interpolation="lower")
    edges = sorted({float(f"{edge:.3g}") for edge in quartiles})
    names = [
        f"up to {edges[0]:g}{unit}",
        *(f"{low:g} to {high:g}{unit}" for low, high in pairwise(edges)),
        f"over {edges[-1]:g}{unit}",
    ]
    return pd.cut(numbers, [-np.inf, *edges, np.inf], labels=names).cat.remove_unused_categories()
