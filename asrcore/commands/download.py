"""`asrcore download`: get parts of LibriSpeech, Whisper's encoder or an outside model."""

import argparse
import sys
from pathlib import Path

from asrcore.corpora.download import OPENSLR, SUBSETS, download_subset
from asrcore.errors import InputError
from asrcore.pretrained import WhisperWeights
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.baselines.hub import is_repository
from asrcore.recognition.baselines.outside import TransformersModel
from asrcore.store import home

ENCODER = "whisper-encoder"


def configure(parser: argparse.ArgumentParser) -> None:
    sizes = [f"{name} ({subset.gigabytes:g} GB)" for name, subset in SUBSETS.items()]
    parser.add_argument(
        "names",
        nargs="+",
        type=_known_name,
        metavar="NAME",
        help=f"LibriSpeech's {', '.join(sizes)}; or {ENCODER}, {', '.join(BASELINES)}; "
        "or OWNER/NAME on huggingface.co",
    )
    parser.add_argument(
        "--to",
        type=Path,
        default=home() / "corpora",
        metavar="DIR",
        help="where the LibriSpeech folder goes (default: where the app looks)",
    )
    parser.add_argument("--mirror", default=OPENSLR, metavar="URL", help="in place of OpenSLR")


def run(args: argparse.Namespace) -> int:
    """Print where each download is. One that fails does not stop the rest."""
    status = 0
    for name in args.names:
        try:
            if name in SUBSETS:
                print(download_subset(name, args.to, args.mirror))
            elif name == ENCODER:
                print(WhisperWeights().fetch())
            else:
                model = BASELINES.get(name) or TransformersModel.at(name, name)
                print(model.fetch() or f"{name} is installed, and needs no download")
        except InputError as error:
            print(f"asrcore: {error}", file=sys.stderr)
            status = 1
    return status


def _known_name(name: str) -> str:
    known = [*SUBSETS, ENCODER, *BASELINES]
    if name not in known and not is_repository(name):
        raise argparse.ArgumentTypeError(f"{name} is not OWNER/NAME, or one of {', '.join(known)}")
    return name
