"""Find the corpora that a Workbench run can train on, and look into them before it starts."""

from dataclasses import dataclass
from pathlib import Path

from asrcore.corpora.account import Account
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.store import home
from asrcore.workbench.jobs import Job


@dataclass(frozen=True)
class Preview:
    """What is known of a corpus without decoding its audio."""

    account: Account
    places: frozenset[tuple[Path, float]]  # each utterance's file and start


def own_corpora() -> dict[str, Path]:
    """Return the folders in the user's corpora folder, with LibriSpeech's parts listed apart."""
    root = home().absolute() / "corpora"
    found = {*root.glob("[!.]*/"), *root.glob("LibriSpeech/*/")} - {root / "LibriSpeech"}
    return {path.relative_to(root).as_posix(): path for path in sorted(found)}


def pasted_path(text: str) -> Path:
    """Return the file or folder that `text` names. File managers copy a path with quotes."""
    try:
        return Path(text.strip().strip("\"'")).expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{text}: no such file or folder") from error


@cached_until_changed(4)
def preview_training(path: Path) -> Preview:
    return _preview(path, "train")


@cached_until_changed(4)
def preview_validation(path: Path) -> Preview:
    return _preview(path, "dev")


def download_job() -> Job:
    return Job(home() / "corpora" / ".downloads")


def _preview(path: Path, split: str) -> Preview:
    corpus = read_corpus(path, split)
    return Preview(corpus.account, frozenset((u.audio, u.start) for u in corpus.utterances))
