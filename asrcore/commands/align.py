"""`asrcore align`: one TextGrid of words and phones for each utterance of a corpus."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from asrcore.errors import InputError

if TYPE_CHECKING:
    from asrcore.corpora.corpus import Utterance


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="+", metavar="CORPUS")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="TextGrids already there are kept"
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes to use (default 1)")
    parser.add_argument("--limit", type=int, help="this many per corpus, evenly spread")


def run(args: argparse.Namespace) -> int:
    from multiprocessing import Pool

    from tqdm import tqdm

    from asrcore.corpora.corpus import spread
    from asrcore.corpora.layouts import read_corpus
    from asrcore.corpora.phone_labels import textgrid_path

    args.out.mkdir(parents=True, exist_ok=True)
    with Pool(args.jobs) as pool:
        for corpus in map(read_corpus, args.corpora):
            chosen = spread(corpus.utterances, args.limit or len(corpus.utterances))
            waiting = [u for u in chosen if not textgrid_path(args.out, u.id).exists()]
            results = pool.imap(partial(_align, folder=args.out), waiting)
            failed = 0
            for problem in filter(None, tqdm(results, corpus.name, len(waiting), disable=None)):
                tqdm.write(problem, sys.stderr)
                failed += 1
            print(
                f"{corpus.name}: {len(waiting) - failed} aligned, {failed} failed, "
                f"{len(chosen) - len(waiting)} done before",
                flush=True,
            )
    return 0


def _align(utterance: "Utterance", folder: Path) -> str | None:
    """Write the utterance's TextGrid, or say why not."""
    from praatio.textgrid import IntervalTier, Textgrid

    from asrcore.corpora.phone_labels import textgrid_path
    from asrcore.recognition.phone_aligner import align_phones

    try:
        found = align_phones(utterance.read(), utterance.text)
    except InputError as error:
        return f"{utterance.id}: {error}"
    grid = Textgrid()
    grid.addTier(IntervalTier("words", found.words, 0, found.duration))
    grid.addTier(IntervalTier("phones", found.phones, 0, found.duration))
    path = textgrid_path(folder, utterance.id)
    grid.save(f"{path}.draft", "short_textgrid", True)
    Path(f"{path}.draft").replace(path)
    return None
