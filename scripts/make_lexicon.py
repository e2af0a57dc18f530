"""Write the word lists in asrcore/language/data again. Needs PocketSphinx."""

import argparse
import gzip
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from asrcore.language.dictionary import (
    FREQUENCIES_FILE,
    PRONUNCIATIONS_FILE,
    known_words,
    look_up,
)
from asrcore.language.error_rates import ErrorCounts, count_errors
from asrcore.language.g2p import RULES_FILE, sound_out
from asrcore.language.g2p_training import learn_rules


def copy_pronunciations() -> None:
    import pocketsphinx

    source = Path(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict"))
    write_lines(PRONUNCIATIONS_FILE, source.read_text(encoding="utf-8").splitlines())


def copy_frequencies() -> None:
    import pocketsphinx

    model = pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))
    log_math = pocketsphinx.LogMath()
    words_at = defaultdict(list)
    for word in known_words():
        if probability := log_math.exp(model.prob([word])):
            words_at[round(math.log(probability), 2)].append(word)
    levels = sorted(words_at, reverse=True)
    write_lines(FREQUENCIES_FILE, (f"{level} {' '.join(words_at[level])}" for level in levels))


def learn_spelling_rules() -> None:
    """Print the error rate on held-out words, then write the rules of the whole dictionary."""
    entries = {word: look_up(word)[0] for word in known_words()}
    held_out = set(list(entries)[::20])
    rules = learn_rules({word: entries[word] for word in entries if word not in held_out})
    errors = ErrorCounts()
    for word in held_out:
        errors += count_errors(entries[word], sound_out(word, rules))
    print(f"{errors.rate:.1%} phone errors on {len(held_out)} held-out words")

    windows = defaultdict(list)
    for window, sound in sorted(learn_rules(entries).items()):
        windows[sound].append(window)
    write_lines(RULES_FILE, (f"{sound}\t{' '.join(windows[sound])}" for sound in sorted(windows)))


def write_lines(file: Path, lines: Iterable[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    file.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    copy_pronunciations()
    copy_frequencies()
    learn_spelling_rules()
