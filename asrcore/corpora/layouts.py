"""Recognise a corpus by its layout and list its utterances."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.errors import InputError


def read_corpus(path: str | Path) -> Corpus:
    """Read a LibriSpeech tree, a Common Voice or Kaldi folder, a JSON-lines manifest or a CSV."""
    path = Path(path).absolute()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    utterances = list(_read_folder(path) if path.is_dir() else _read_file(path))
    if not utterances:
        raise InputError(f"{path}: found no transcribed speech")
    return Corpus(path.name if path.is_dir() else f"{path.parent.name}/{path.stem}", utterances)


def _read_folder(folder: Path) -> Iterator[Utterance]:
    for name in ("train.tsv", "validated.tsv", "manifest.jsonl"):
        if (folder / name).is_file():
            return _read_file(folder / name)
    if kaldi := sorted(folder.glob("wav.scp")) or sorted(folder.glob("*/wav.scp")):
        return (utterance for scp in kaldi for utterance in _kaldi(scp.parent))
    return _librispeech(folder)


def _read_file(file: Path) -> Iterator[Utterance]:
    return _manifest(file) if file.suffix.lower() in (".jsonl", ".json") else _table(file)


def _lines(file: Path) -> list[str]:
    return [line for line in file.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def _keyed(file: Path) -> dict[str, str]:
    return {key: "".join(rest) for key, *rest in (s.strip().split(None, 1) for s in _lines(file))}


def _librispeech(folder: Path) -> Iterator[Utterance]:
    for transcript in sorted(folder.rglob("*.trans.txt")):
        for key, text in _keyed(transcript).items():
            yield Utterance(key, transcript.parent / f"{key}.flac", text, key.split("-")[0])


def _kaldi(folder: Path) -> Iterator[Utterance]:
    files, speakers = _keyed(folder / "wav.scp"), _keyed(folder / "utt2spk")
    for key, text in _keyed(folder / "text").items():
        yield Utterance(key, folder.parent / files[key], text, speakers[key])


def _manifest(file: Path) -> Iterator[Utterance]:
    for row in map(json.loads, _lines(file)):
        audio = Path(row["audio_filepath"])
        key = audio.with_suffix("").as_posix()
        yield Utterance(key, file.parent / audio, row["text"], row.get("speaker", ""))


def _table(file: Path) -> Iterator[Utterance]:
    for row in csv.DictReader(_lines(file), delimiter="\t", quoting=csv.QUOTE_NONE):
        audio = file.parent / "clips" / row["path"]
        yield Utterance(audio.stem, audio, row["sentence"], row["client_id"])
