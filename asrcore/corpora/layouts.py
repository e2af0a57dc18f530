"""Recognise a corpus by its layout and list its utterances."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import AudioFile, Corpus, Utterance
from asrcore.corpora.files import SOUND_SUFFIXES, Files, HeldFiles, bare
from asrcore.corpora.tables import check_length, keyed_lines, read_rows, seconds
from asrcore.corpora.timit import timit_utterances
from asrcore.errors import InputError

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".txt", ".xlsx", ".xls", ".ods")
# Commands in a wav.scp are never run. These two only unpack a file that we can read ourselves.
_PLAIN_PIPE = re.compile(r"\S*(?:flac(?: +-[cds]+)+|sph2pipe +-f +wav(?: +-p)?) +(\S+) *\|")


def read_corpus(path: str | Path, split: str = "train", columns: Columns | None = None) -> Corpus:
    """Read a LibriSpeech tree, a Common Voice or Kaldi folder, a manifest, a table or a zip.

    A folder with a table for each split, as Common Voice has, gives the one for `split`.
    """
    path = Path(os.path.abspath(Path(path).expanduser()))
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        is_split = path.name in ("train", "dev", "test")  # which says nothing without its corpus
        name = f"{path.parent.name}/{path.name}" if is_split else path.name
        return _read_folder(Files(path), name, split, columns)
    if path.suffix.lower() == ".zip":
        return read_upload({path.name: path.read_bytes()}, split, columns)
    if path.suffix.lower() in SOUND_SUFFIXES:
        raise InputError(f"{path}: a recording; a corpus is a folder or a table of transcripts")
    files = Files(path.parent)
    utterances = (
        _kaldi(files, path.parent) if path.name == "wav.scp" else _table(files, path, columns)
    )
    return _corpus(f"{path.parent.name}/{path.stem}", utterances, files)


def read_upload(
    given: Mapping[str, bytes], split: str = "test", columns: Columns | None = None
) -> Corpus:
    """The same layouts in memory: a zip, or recordings and a table, as bytes by file name."""
    zips = [Path(name).stem for name in given if name.lower().endswith(".zip")]
    return _read_folder(HeldFiles(given), zips[0] if zips else "upload", split, columns)


def _read_folder(files: Files, name: str, split: str, columns: Columns | None) -> Corpus:
    def folders() -> Iterator[Path]:
        yield files.root  # first, because listing a large corpus is slow
        if files.paths:
            yield Path(os.path.commonpath([path.parent for path in files.paths]))

    for folder in folders():
        for table in (f"{split}.tsv", f"{split}.csv", f"{split}.jsonl"):
            if files.has(folder / table):
                return _corpus(f"{name}/{split}", _table(files, folder / table, columns), files)
        for table in ("validated.tsv", "manifest.jsonl"):
            if files.has(folder / table):
                return _corpus(name, _table(files, folder / table, columns), files)
    return _corpus(name, _other_layouts(files, name, columns), files)


def _other_layouts(files: Files, name: str, columns: Columns | None) -> Iterable[Utterance]:
    if kaldi := [path.parent for path in files.paths if path.name == "wav.scp"]:
        outermost = min(len(folder.parts) for folder in kaldi)  # below it lie splits of the same
        return (u for f in kaldi if len(f.parts) == outermost for u in _kaldi(files, f))
    if chapters := [path for path in files.paths if path.name.endswith(".trans.txt")]:
        return (utterance for path in chapters for utterance in _librispeech(files, path))
    if timit := list(timit_utterances(files)):
        return timit
    pairs = list(_pairs(files))
    kinds = Counter(path.suffix.lower() for path in files.paths)
    most_are_paired = 2 * len(pairs) > sum(kinds[suffix] for suffix in SOUND_SUFFIXES)
    # A note beside the odd recording must not hide the table that lists them all.
    if most_are_paired or (pairs and kinds.keys().isdisjoint(_TABLE_SUFFIXES[:3])):
        return pairs
    for suffixes in (_TABLE_SUFFIXES[:3], _TABLE_SUFFIXES):
        tables = [path for path in files.paths if path.suffix.lower() in suffixes]
        if len(tables) > 1:
            listed = ", ".join(str(path.relative_to(files.root)) for path in tables[:4])
            raise InputError(f"{name}: several tables ({listed}); give just the one to use")
        if tables:
            return _table(files, tables[0], columns)
    return []


def _corpus(name: str, found: Iterable[Utterance], files: Files) -> Corpus:
    by_id: dict[str, Utterance] = {}
    sources: dict[Path, AudioFile] = {}
    for utterance in found:
        check_length(utterance.text, utterance.origin)
        if first := by_id.get(utterance.id):
            raise InputError(f"{utterance.origin}: {utterance.id} is also in {first.origin}")
        source = AudioFile(utterance.audio, files.content(utterance.audio))
        by_id[utterance.id] = replace(utterance, source=sources.setdefault(utterance.audio, source))
    if not by_id:
        raise InputError(f"{name}: found no transcripts; a table of 'file' and 'text' would do")
    return Corpus(name, list(by_id.values()))


def _librispeech(files: Files, transcripts: Path) -> Iterator[Utterance]:
    for origin, key, text in keyed_lines(files.text(transcripts), transcripts):
        audio = files.find_audio(f"{key}.flac", [transcripts.parent], origin)
        yield Utterance(key, audio, text, key.split("-")[0], origin=origin)


def _kaldi(files: Files, folder: Path) -> Iterator[Utterance]:
    def keyed(name: str) -> dict[str, tuple[str, str]]:
        lines = keyed_lines(files.text(folder / name), folder / name)
        return {key: (origin, rest) for origin, key, rest in lines}

    recordings = keyed("wav.scp")
    speakers = keyed("utt2spk") if files.has(folder / "utt2spk") else {}
    segments = keyed("segments") if files.has(folder / "segments") else None
    for origin, key, text in keyed_lines(files.text(folder / "text"), folder / "text"):
        recording, start, end = key, 0.0, None
        if segments is not None:
            if key not in segments:
                raise InputError(f"{origin}: {key} is not in segments")
            recording, start, end = _segment(*segments[key])
        if recording not in recordings:
            raise InputError(f"{origin}: {recording} is not in wav.scp")
        listed, entry = recordings[recording]
        if plain := _PLAIN_PIPE.fullmatch(entry):
            entry = plain[1]
        elif entry.endswith("|"):
            raise InputError(f"{listed}: a command, and asrcore runs none; give the file's path")
        # Kaldi's paths start from the recipe's folder, which is usually one or two levels up.
        audio = files.find_audio(entry, [folder.parent, folder, folder.parent.parent], listed)
        yield Utterance(key, audio, text, speakers.get(key, ("", ""))[1], start, end, origin)


def _segment(origin: str, line: str) -> tuple[str, float, float | None]:
    if len(fields := line.split()) != 3:
        raise InputError(f"{origin}: expected an utterance, a recording, a start and an end")
    recording, start, end = fields
    return recording, seconds(start, origin), None if end == "-1" else seconds(end, origin)


def _table(files: Files, table: Path, columns: Columns | None) -> Iterator[Utterance]:
    rows = read_rows(files.text(table), table, columns=columns)
    names = {row.file for row in rows}
    sharing_a_stem = Counter(map(bare, names))
    for row in rows:
        audio = files.find_audio(row.file, [table.parent, table.parent / "clips"], row.origin)
        key = bare(row.file) if sharing_a_stem[bare(row.file)] == 1 else row.file
        key += f"@{row.start:g}" if row.start else ""
        yield Utterance(
            key, audio, row.text, row.speaker, row.start, row.end, row.origin, row.fields
        )


def _pairs(files: Files) -> Iterator[Utterance]:
    """Recordings that each have a text file of the same name beside them."""
    for audio in files.paths:
        if audio.suffix.lower() in SOUND_SUFFIXES:
            texts = filter(files.has, (audio.with_suffix(".txt"), audio.with_suffix(".lab")))
            if text := next(texts, None):
                key = bare(audio.relative_to(files.root).as_posix())
                yield Utterance(key, audio, files.text(text).strip(), origin=str(text))
