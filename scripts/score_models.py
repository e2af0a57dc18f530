"""Score every shipped model and baseline, then rewrite the tables in the docs.

    python scripts/score_models.py --librispeech DIR --common-voice TEST.TSV

Scores that are up to date are kept, and a run that was stopped resumes. With neither corpus, only
the tables are rewritten.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from asrcore.corpora.corpus import Corpus
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation import leaderboard
from asrcore.evaluation.run import evaluate
from asrcore.evaluation.systems import describe
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.decoders import DECODERS
from asrcore.recognition.models import PAPER_MODELS, load_recogniser, recogniser_names
from asrcore.store import ROOT, SHIPPED
from manual import documents

TRANSCRIPTS = ROOT / "runs" / "scores"


def same_clips_as_shipped(path: Path, name: str) -> Corpus:
    """New scores stand beside the old, so they must be of the same utterances."""
    utterances = read_corpus(path, "test").utterances
    if shipped := list(leaderboard.shipped_scores(name).values()):
        wanted = set(shipped[0].table.id)
        utterances = [u for u in utterances if u.id in wanted]
        if len(utterances) < len(wanted):
            raise InputError(f"{path}: has only {len(utterances)} of {name}'s {len(wanted)} clips")
    return Corpus(name, utterances)


def score(model: str, path: Path, name: str, decoders: list[str], args: argparse.Namespace) -> str:
    corpus = same_clips_as_shipped(path, name)
    saved = {} if args.again else leaderboard.shipped_scores(name)
    have = {d: s.system.fingerprint for (m, d), s in saved.items() if m == model}
    if model in BASELINES:
        decoders = [] if have else decoders
    else:
        offered = load_recogniser(model, args.device).decoders
        decoders = [d for d in decoders if d in offered]
        decoders = [d for d in decoders if have.get(d) != describe(model, d).fingerprint]
    if not decoders:
        return f"{model} on {name}: nothing to do"
    done = evaluate(
        model, corpus, decoders, args.device, journals=TRANSCRIPTS, resume=not args.again
    )
    if done.unreadable:
        raise InputError(done.unreadable[0])
    for scores in done.scores:
        scores.save(leaderboard.SHIPPED_SCORES)
    figures = (f"{s.system.decoder} WER {s.summary['wer']:.1%}" for s in done.scores)
    return f"{model} on {name}: {', '.join(figures)}"


def main() -> int:
    shipped = [name for name in recogniser_names() if (SHIPPED / name).is_dir()]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--librispeech", type=Path, help="the folder that holds test-clean and dev-clean")
    add("--common-voice", type=Path, help="a Common Voice 18 table with the test clips in it")
    add("--models", nargs="+", default=[*shipped, *BASELINES])
    add("--decoders", nargs="+", default=list(DECODERS))
    add("--device")
    add("--jobs", type=int, default=1, help="models at a time; set OMP_NUM_THREADS=1 with it")
    add("--again", action="store_true", help="score anew, as after a change to a decoder's code")
    args = parser.parse_args()

    jobs = []
    for model in args.models:
        if args.common_voice:
            jobs.append((model, args.common_voice, leaderboard.COMMON_VOICE, args.decoders))
        if args.librispeech:
            jobs.append(
                (model, args.librispeech / "test-clean", leaderboard.TEST_CLEAN, args.decoders)
            )
        if args.librispeech and model in PAPER_MODELS:
            jobs.append((model, args.librispeech / "dev-clean", leaderboard.DEV_CLEAN, ["greedy"]))
    status = 0
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        for job in as_completed([pool.submit(score, *job, args) for job in jobs]):
            try:
                print(job.result(), flush=True)
            except InputError as error:
                print(error, file=sys.stderr)
                status = 1

    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        if path.exists() and (new := documents.fill(old := path.read_text("utf-8"))) != old:
            path.write_text(new, "utf-8")
    return status


if __name__ == "__main__":
    sys.exit(main())
