"""`asrcore align`: one TextGrid of words and phones for each utterance of a corpus."""

import argparse
import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from asrcore.corpora.columns import add_columns_option
from asrcore.errors import InputError

if TYPE_CHECKING:
    from multiprocessing.pool import Pool

    from asrcore.corpora.corpus import Corpus, Utterance

_AGREEMENT = (
    "agreement on {utterances} utterances: {frames:.1%} of frames ({speech_frames:.1%} without "
    "silence), {phones:.1%} of phones, and {boundaries:.1%} of their starts within 20 ms"
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="+", metavar="CORPUS")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="TextGrids already there are kept"
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes to use (default 1)")
    parser.add_argument("--limit", type=int, help="this many per corpus, evenly spread")
    parser.add_argument(
        "--compare", type=Path, metavar="DIR", help="report agreement with another aligner's files"
    )
    add_columns_option(parser)


def run(args: argparse.Namespace) -> int:
    from multiprocessing import get_context
    from multiprocessing.pool import ThreadPool

    from asrcore.corpora.layouts import read_corpus
    from asrcore.recognition.alignment.phone_aligner import require_aligner

    require_aligner()
    if args.jobs < 1 or (args.limit is not None and args.limit < 1):
        raise InputError("--jobs and --limit must be at least 1")
    if args.out.exists() and not args.out.is_dir():
        raise InputError(f"{args.out}: --out needs a folder, and this is a file")
    if args.compare and not args.compare.is_dir():  # said now, not after hours of aligning
        raise InputError(f"{args.compare}: no such folder to compare with")
    corpora = [read_corpus(path, columns=args.columns) for path in args.corpora]
    for corpus in corpora:
        for line in corpus.account.lines():
            print(f"asrcore: {line}", file=sys.stderr)
    _refuse_shared_ids(corpora)
    args.out.mkdir(parents=True, exist_ok=True)
    # A forked process could hang on the threads of torch.
    spawn = get_context("spawn")
    with spawn.Pool(args.jobs, _use_one_thread) if args.jobs > 1 else ThreadPool(1) as pool:
        labelled = sum(_align_corpus(corpus, args.out, args.limit, pool) for corpus in corpora)
    if args.compare:
        from asrcore.evaluation.delft.alignment_agreement import agreement

        print(_AGREEMENT.format(**agreement(args.out, args.compare)))
    return 0 if labelled else 1


def _use_one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"


def _align_corpus(corpus: "Corpus", folder: Path, limit: int | None, pool: "Pool") -> int:
    """Align the utterances that have no TextGrid yet, and return how many have one now."""
    from tqdm import tqdm

    from asrcore.corpora.corpus import spread
    from asrcore.corpora.phone_labels import textgrid_path

    chosen = spread(corpus.utterances, limit or len(corpus.utterances))
    existed = [textgrid_path(folder, u.id).exists() for u in chosen]
    problems = pool.imap(partial(_align_utterance, folder=folder), chosen)
    aligned = kept = 0
    for was_there, problem in zip(
        existed, tqdm(problems, corpus.name, len(chosen), disable=None), strict=True
    ):
        if problem:
            tqdm.write(problem, sys.stderr)
        elif was_there:
            kept += 1
        else:
            aligned += 1
    failed = len(chosen) - aligned - kept
    print(f"{corpus.name}: {aligned} aligned, {failed} failed, {kept} done before", flush=True)
    return aligned + kept


def _refuse_shared_ids(corpora: "list[Corpus]") -> None:
    """Refuse two recordings with one id, since they would be given the same TextGrid."""
    audio: dict[str, Path] = {}
    for utterance in (u for corpus in corpora for u in corpus.utterances):
        if (first := audio.setdefault(utterance.id, utterance.audio)) != utterance.audio:
            raise InputError(f"{first} and {utterance.audio} have the same id, {utterance.id}")


def _align_utterance(utterance: "Utterance", folder: Path) -> str | None:
    """Write the utterance's TextGrid or check the one that is there. Return any problem."""
    from praatio.textgrid import IntervalTier, Textgrid

    from asrcore.corpora.phone_labels import check_textgrid, textgrid_path
    from asrcore.files import write_whole
    from asrcore.recognition.alignment.phone_aligner import align_phones
    from asrcore.recognition.alignment.transcript_check import check_transcript

    path = textgrid_path(folder, utterance.id)
    try:
        if path.exists():
            check_textgrid(path, utterance)
            return None
        recording = utterance.read()
        found = align_phones(recording, utterance.text)
        check_transcript(recording, utterance.text)
    except InputError as error:
        return f"{utterance.id}: {error}"
    grid = Textgrid()
    grid.addTier(IntervalTier("words", found.words, 0, found.duration))
    grid.addTier(IntervalTier("phones", found.phones, 0, found.duration))
    with TemporaryDirectory() as scratch:  # praatio writes only to a path
        draft = Path(scratch, "draft")
        grid.save(str(draft), "short_textgrid", True)
        write_whole(path, draft.read_bytes())
    return None
