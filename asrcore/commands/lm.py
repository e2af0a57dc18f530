"""`asrcore lm`: a Kneser-Ney word n-gram with its lexicon, from plain text."""

import argparse
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from asrcore.errors import InputError

_LINES_TO_CHECK = 2000  # for their language


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="+", type=Path, metavar="TEXT", help=".txt files, folders of them, corpora")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for --language-model")
    add("--language", metavar="CODE", help="such as nl; default: English")
    add("--order", type=int, choices=range(2, 6), default=3, help="words per n-gram (default 3)")
    add("--max-ngrams", type=int, metavar="N", help="prune to this many, unigrams aside")
    add("--closed", action="store_true", help="only the text's words, without everyday English")


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from asrcore.corpora.texts import read_lines
    from asrcore.language.alphabet import ENGLISH
    from asrcore.language.identification import language_code, require_english
    from asrcore.recognition.word_search.language_model import FILE
    from asrcore.recognition.word_search.language_model_training import (
        MAX_NGRAMS,
        build_language_model,
    )

    limit = MAX_NGRAMS if args.max_ngrams is None else args.max_ngrams
    if limit < 1:
        raise InputError("--max-ngrams: must be at least 1")
    language = ENGLISH if args.language is None else language_code(args.language)
    for path in args.texts:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    args.out.mkdir(parents=True, exist_ok=True)  # fail now, not after minutes of counting

    def read(path: Path) -> Iterator[str]:
        lines = read_lines(path)
        start = list(islice(lines, _LINES_TO_CHECK))
        if args.language is None:
            require_english(start, str(path))
        return chain(start, lines, [""])

    lines = chain.from_iterable(map(read, args.texts))
    counted = tqdm(lines, "reading", unit=" lines", unit_scale=True, disable=None)
    model = build_language_model(
        counted, args.order, limit, everyday=not args.closed, language=language
    )
    model.save(args.out)
    sizes = ", ".join(f"{size:,} {n}-grams" for n, size in enumerate(model.ngram.sizes, 1))
    print(f"{args.out}: {sizes}, {(args.out / FILE).stat().st_size / 1e6:.1f} MB")
    return 0
