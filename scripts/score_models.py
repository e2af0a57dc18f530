"""Score every shipped model and baseline, and save the scores in trained/scores.

    python scripts/score_models.py --librispeech DIR --common-voice TEST.TSV

With --librispeech, a fixed sample of test-clean is also scored in noise; --only-noise does no more.
Scores that are up to date are kept, and a run that was stopped resumes.
"""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from asrcore.corpora.corpus import Corpus, spread
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation import leaderboard
from asrcore.evaluation.run import evaluate, evaluate_systems
from asrcore.evaluation.scores import SUFFIX
from asrcore.evaluation.settings import sweep
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.decoders import DECODERS
from asrcore.recognition.models import PAPER_MODELS, load_recogniser, model_names, recogniser_names
from asrcore.store import ROOT, SHIPPED

NOISES = (None, 20, 10, 5, 0)  # decibels of signal to noise
# Greedy decoding shows what the network alone can hear. Few models have the attention decoder.
NOISE_DECODERS = ("greedy", "attention")


def same_clips_as_shipped(path: Path, name: str) -> Corpus:
    """Read only the utterances of the shipped scores, so that new ones compare with them."""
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
    fresh = [d for (m, d), s in saved.items() if m == model and not leaderboard.stale_notes([s])]
    if model in BASELINES:
        decoders = [] if fresh else decoders
    else:
        offered = load_recogniser(model, args.device).decoders
        decoders = [d for d in decoders if d in offered and d not in fresh]
    if not decoders:
        return f"{model} on {name}: nothing to do"
    done = evaluate(
        model, corpus, decoders, args.device, journals=args.transcripts, resume=not args.again
    )
    if done.unreadable:
        raise InputError(done.unreadable[0])
    for scores in done.scores:
        scores.save(args.out)
    figures = (f"{s.system.decoder} WER {s.summary['wer']:.1%}" for s in done.scores)
    return f"{model} on {name}: {', '.join(figures)}"


def score_in_noise(model: str, path: Path, args: argparse.Namespace) -> str:
    utterances = sorted(read_corpus(path, "test").utterances, key=lambda utterance: utterance.id)
    corpus = Corpus(leaderboard.TEST_CLEAN, spread(utterances, args.noise_utterances))
    done = evaluate_systems(
        corpus,
        [model],
        settings=sweep(decoder=NOISE_DECODERS, noise=NOISES),
        device=args.device,
        journals=args.transcripts / leaderboard.NOISE_FOLDER,
        resume=not args.again,
    )
    if problems := [*done.failures, *done.unreadable]:
        raise InputError(problems[0])
    folder = args.out / leaderboard.NOISE_FOLDER
    saved = {scores.save(folder) for scores in done.scores}
    for outdated in set(folder.glob(f"*/{model}.*{SUFFIX}")) - saved:
        outdated.unlink()
    figures = (f"{s.summary['wer']:.1%}" for s in done.scores if s.system.decoder == "greedy")
    return f"{model} as the noise grows: greedy WER {', '.join(figures)}"


def main(arguments: Sequence[str] | None = None) -> int:
    shipped = [name for name in recogniser_names() if (SHIPPED / name).is_dir()]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--librispeech", type=Path, help="the folder that holds test-clean and dev-clean")
    add("--common-voice", type=Path, help="a Common Voice 18 table with the test clips in it")
    add("--models", nargs="+", default=[*shipped, *BASELINES])
    add("--decoders", nargs="+", default=list(DECODERS))
    add("--noise-utterances", type=int, default=80, help="of test-clean, evenly spread")
    add("--only-noise", action="store_true")
    add("--device")
    add("--jobs", type=int, default=1, help="models at a time; set OMP_NUM_THREADS=1 with it")
    add("--again", action="store_true", help="score anew, even what is up to date")
    add("--out", type=Path, default=leaderboard.SHIPPED_SCORES)
    add("--transcripts", type=Path, default=ROOT / "runs" / "scores", help="kept for resuming")
    args = parser.parse_args(arguments)
    if not (args.librispeech or args.common_voice):
        parser.error("give --librispeech, --common-voice or both")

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
        started = [] if args.only_noise else [pool.submit(score, *job, args) for job in jobs]
        for model in args.models:
            if args.librispeech and args.noise_utterances and model in model_names("ctc"):
                test_clean = args.librispeech / "test-clean"
                started.append(pool.submit(score_in_noise, model, test_clean, args))
        for job in as_completed(started):
            try:
                print(job.result(), flush=True)
            except InputError as error:
                print(error, file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
