"""Tune the phoneme predictors, or score them. See docs/words.md.

tune    choose their settings on validation speech, and save thresholds.json in each one's folder
score   measure them on test speech, and save word-scores.json in pprnn's folder
"""

import argparse
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.layouts import read_corpus
from asrcore.recognition.delft.predictor import GATED, PPRNN, SETTINGS, load_predictor
from asrcore.store import SHIPPED
from asrcore.studies import delft_words
from delft import scoring, tuning
from delft.clips import recognise, splice
from saving import save_json

CLOSED = ("pprnn-15", "pprnn-100", "pprnn-1000")
PARTS = ("parser", "joint", "rule", "search", "words")


def tune(utterances: list[Utterance], args: argparse.Namespace) -> None:
    recnet, tdnn = recognise(spread(utterances, args.limit)).values()
    mixed = recnet[::4] + tdnn[2::4]  # fewer clips, for the settings that are slow to try
    words = tuning.words(load_predictor(PPRNN), mixed) if "words" in args.only else {}
    for name in (*CLOSED, PPRNN, GATED):
        predictor = load_predictor(name)
        if predictor.vocabulary:
            clips = splice(recnet, predictor.vocabulary, args.limit)
            few = clips[::8]
        else:
            clips, few = recnet + tdnn, mixed

        settings = asdict(predictor.thresholds) | words
        if "parser" in args.only:
            settings |= tuning.parser(predictor, spread(utterances, 2 * args.limit))
        if "joint" in args.only:
            settings |= tuning.joint(predictor, clips)
        if "rule" in args.only:
            settings |= tuning.rule(predictor, few)
        if "search" in args.only and name != PPRNN:  # the gated one searches in its place
            settings |= tuning.search(predictor, few)
        save_json(args.out / name / SETTINGS, settings)


def score(utterances: list[Utterance], args: argparse.Namespace) -> None:
    pprnn, gated, *closed = map(load_predictor, (PPRNN, GATED, *CLOSED))
    texts = spread(utterances, 5 * args.limit)
    parsing = [scoring.parsing(predictor, texts) for predictor in (*closed, pprnn, gated)]

    recnet, tdnn = recognise(spread(utterances, args.limit)).values()
    rows = (args.limit + 1) // 2
    cases = [(small, small, splice(recnet, small.vocabulary, rows)) for small in closed]
    cases += [(pprnn, gated, recnet), (pprnn, gated, tdnn)]
    correction, detection = [], []
    for predictor, searcher, clips in cases:
        smoothed = [clip.chain.runs for clip in clips]
        searched = [clip.search(searcher) for clip in clips]
        correction.append(scoring.correction(predictor, clips, searched))
        detection.append(scoring.detection(predictor, clips, "Viterbi", smoothed))
        if not predictor.vocabulary:
            detection.append(scoring.detection(predictor, clips, "search", searched))
    tables = {"parsing": parsing, "correction": correction, "detection": detection}
    save_json(args.out / PPRNN / delft_words.FILE, tables)


def main(arguments: Sequence[str] | None = None) -> None:
    steps = {"tune": tune, "score": score}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=steps)
    parser.add_argument("corpus", help="validation speech; for score, test speech")
    parser.add_argument("--limit", type=int, default=200, help="utterances, evenly spread")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="tune only these")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="where the models' folders are")
    args = parser.parse_args(arguments)
    steps[args.step](read_corpus(args.corpus).utterances, args)


if __name__ == "__main__":
    main()
