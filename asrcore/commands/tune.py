"""`asrcore tune`: fit a model's decoder to validation speech, and save its settings."""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asrcore.commands import DEVICE_HELP
from asrcore.corpora.columns import add_columns_option
from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.store import SHIPPED, ModelFolder

if TYPE_CHECKING:
    from asrcore.corpora.corpus import Corpus
    from asrcore.recognition.beam_settings import BeamSettings
    from asrcore.recognition.neural import NeuralRecogniser

Tuned = tuple[str, dict[str, Any], str]  # a file's name, its content, and a line that sums it up


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model's name or folder")
    add("corpora", nargs="+", metavar="CORPUS", help="validation speech; each counts equally")
    add("--out", type=Path, metavar="DIR", help="write a tuned copy, and leave MODEL as it is")
    add("--limit", type=int, default=200, metavar="N", help="utterances per corpus (default 200)")
    add("--language-model", type=Path, metavar="DIR", help="tune for this one, from `asrcore lm`")
    add("--alignments", type=Path, metavar="DIR", help="fit word times to `asrcore align`'s files")
    add(
        "--decoder",
        choices=("beam", "attention"),
        default="beam",
        help="attention: calibrate its confidences, and make it the model's default",
    )
    add_columns_option(parser)
    add("--device", help=DEVICE_HELP)


def run(args: argparse.Namespace) -> int:
    from asrcore.recognition.models import model_info, require
    from asrcore.recognition.neural import NeuralRecogniser

    if args.limit < 1:
        raise InputError("--limit: must be at least 1")
    info = model_info(args.model)
    if info.folder is None:
        raise InputError(f"{info.name} has only its own decoder, so there is nothing to tune")
    out = _destination(info.folder, args.out)
    model = require(info.load(args.device), NeuralRecogniser, "be tuned")
    if args.decoder not in model.decoders:
        raise InputError(f"{model.name} has no {args.decoder} decoder, so there is nothing to tune")
    tune = _tune_beam if args.decoder == "beam" else _tune_attention
    file, saved, summary = tune(model, args)

    if out != model.folder.path.resolve():
        left_behind = shutil.ignore_patterns(".*", "scores", "checkpoint*", file)
        shutil.copytree(model.folder.path, out, ignore=left_behind, dirs_exist_ok=True)
    write_whole(out / file, f"{json.dumps(saved, indent=1)}\n".encode())
    print(f"wrote {out / file}: {summary}")
    return 0


def _tune_beam(model: "NeuralRecogniser", args: argparse.Namespace) -> Tuned:
    from asrcore.evaluation.reliability import reliability
    from asrcore.recognition.beam_settings import FILE
    from asrcore.recognition.word_search import tuning

    clips = []
    for corpus in _unheard_corpora(model, args):
        usable, corpus = tuning.emit_clips(model, corpus, args.limit)
        print(*corpus.account.lines(), sep="\n  ", file=sys.stderr)
        clips += usable
    true_times = tuning.read_word_times(clips, args.alignments) if args.alignments else None

    start = replace(model.beam, language_model=args.language_model)
    tuned = tuning.tune_weights(clips, start, _report_search)
    calibration, confidences, right = tuning.fit_confidences(clips, tuned.passages)
    settings = replace(tuned.settings, calibration=calibration)
    table = reliability(confidences, right)
    validation: dict[str, Any] = {"clips": len(clips), "wer": tuned.wer, "reliability": table}
    if true_times:
        by_id = {clip.id: passage for clip, passage in zip(clips, tuned.passages, strict=True)}
        settings, error = tuning.fit_times(by_id, true_times, model.hop, settings)
        validation["word_edge_error"] = error
    for name, wer in tuned.wer.items():
        print(f"{name}: WER {tuned.wer_before[name]:.1%} before, {wer:.1%} after")
    return FILE, {"settings": settings.to_save(), "validation": validation}, _weights(settings)


def _tune_attention(model: "NeuralRecogniser", args: argparse.Namespace) -> Tuned:
    from asrcore.corpora.corpus import spread
    from asrcore.evaluation.reliability import reliability
    from asrcore.recognition.attention.calibration import fit_confidences
    from asrcore.recognition.attention.recogniser import WhisperRecogniser
    from asrcore.recognition.beam_settings import ATTENTION_FILE
    from asrcore.recognition.models import require

    utterances = []
    for corpus in _unheard_corpora(model, args):
        print(*corpus.account.lines(), sep="\n  ", file=sys.stderr)
        utterances += spread(corpus.utterances, args.limit)
    whisper = require(model, WhisperRecogniser, "use Whisper's decoder")
    calibration, confidences, right = fit_confidences(whisper, utterances)
    table = reliability(confidences, right)
    validation = {"clips": len(utterances), "reliability": table}
    saved = {"calibration": calibration, "validation": validation}
    return ATTENTION_FILE, saved, f"confidences with an AUC of {table['auc']}"


def _destination(folder: ModelFolder, out: Path | None) -> Path:
    """Return the folder to write to. It is checked now, and not after minutes of searching."""
    own = folder.path.resolve()
    if out is None and own.is_relative_to(SHIPPED.resolve()):
        raise InputError(f"{folder.name} comes with asrcore; add --out DIR for a tuned copy of it")
    out = out.resolve() if out else own
    if out != own and (out.is_file() or out.is_relative_to(own) or any(out.glob("*"))):
        raise InputError(f"{out}: --out needs a new or empty folder, outside the model's own")
    nearest = next(place for place in (out, *out.parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{out}: cannot write there; name another folder with --out")
    return out


def _unheard_corpora(model: "NeuralRecogniser", args: argparse.Namespace) -> "Iterator[Corpus]":
    from asrcore.corpora.layouts import read_corpus
    from asrcore.evaluation.overlap import training_overlap

    corpora = [read_corpus(path, "dev", args.columns) for path in args.corpora]
    names = [corpus.name for corpus in corpora]
    for path, corpus in zip(args.corpora, corpora, strict=True):
        if names.count(corpus.name) > 1:
            corpus = replace(corpus, name=path)
        # The network is too sure of its training speech, which would skew every setting.
        trained_on, _ = training_overlap(model.folder, corpus)
        yield corpus.without(dict.fromkeys(trained_on, "the model trained on it"))


def _report_search(settings: "BeamSettings", wers: dict[str, float]) -> None:
    rates = ", ".join(f"{wer:.1%}" for wer in wers.values())
    print(f"{_weights(settings)}: WER {rates}", file=sys.stderr)


def _weights(settings: "BeamSettings") -> str:
    names = ("language_weight", "word_bonus", "unknown_penalty", "letter_share")
    return ", ".join(f"{name} {getattr(settings, name):g}" for name in names)
