"""Recognise a corpus by its layout and list its utterances."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from asrcore.corpora import arctic, kaldi, librispeech, pairs, timit, vctk
from asrcore.corpora.account import abridged
from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus
from asrcore.corpora.files import WORKBOOK_SUFFIXES, Files, HeldFiles
from asrcore.corpora.listing import Listing
from asrcore.corpora.manifests import read_manifest
from asrcore.corpora.names import is_notice, is_recording
from asrcore.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl")
# Files that are less often tables of transcripts, and count only where there is none of those.
_OTHER_TABLE_SUFFIXES = ((".json",), (".txt", *WORKBOOK_SUFFIXES))
_SPLITS = ("train", "dev", "test")


class Layout(NamedTuple):
    name: str
    find: Callable[[Files], list[Path]]  # the files that mark it, if a folder has this layout
    read: Callable[[Listing, list[Path]], None]  # adds the utterances of some of those files


# A folder has the first of these layouts that fits, or else pairs of files, or a table.
LAYOUTS = (
    Layout("Kaldi", kaldi.find_kaldi, kaldi.read_kaldi),
    Layout("LibriSpeech", librispeech.find_librispeech, librispeech.read_librispeech),
    Layout("TIMIT", timit.find_timit, timit.read_timit),
    Layout("CMU ARCTIC", arctic.find_arctic, arctic.read_arctic),
    Layout("VCTK", vctk.find_vctk, vctk.read_vctk),
)


def read_corpus(path: str | Path, split: str = "train", columns: Columns | None = None) -> Corpus:
    """Read a folder, a table or a zip in any layout of docs/corpora.md.

    A corpus that holds several splits gives the one for `split`: "train", "dev", "test" or "any".
    `columns` names a table's headings, such as `{"file": "wav", "text": "words"}`.
    """
    path = Path(os.path.abspath(Path(path).expanduser()))
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        # A name such as "test" says nothing without its corpus's.
        name = f"{path.parent.name}/{path.name}" if path.name in _SPLITS else path.name
        return _read_folder(Listing(name, Files(path), split, columns))
    if path.suffix.lower() == ".zip":
        return _read_folder(Listing(path.stem, HeldFiles({path.name: path}), split, columns))
    if is_recording(path):
        raise InputError(f"{path}: a recording; a corpus is a folder or a table of transcripts")

    listing = Listing(f"{path.parent.name}/{path.stem}", Files(path.parent), split, columns)
    if path.name == kaldi.RECORDINGS:
        listing.layout = "Kaldi"
        kaldi.read_kaldi(listing, [path])
    else:
        read_manifest(listing, path)
    listing.files.passed_over.clear()  # the rest of the table's folder is no part of the corpus
    return listing.corpus()


def read_upload(
    given: Mapping[str, bytes], split: str = "test", columns: Columns | None = None
) -> Corpus:
    """Read the same layouts from memory: a zip, or recordings and a table, as bytes by name."""
    zips = [Path(name).stem for name in given if name.lower().endswith(".zip")]
    return _read_folder(Listing(zips[0] if zips else "upload", HeldFiles(given), split, columns))


def _read_folder(listing: Listing) -> Corpus:
    files = listing.files
    # The root comes first, because listing all of a large corpus is slow.
    if _read_usual_table(listing, files.root):
        return listing.corpus()
    if files.paths:
        inner = Path(os.path.commonpath([path.parent for path in files.paths]))  # as in most zips
        if not _read_usual_table(listing, inner):
            _read_by_layout(listing)
    return listing.corpus()


def _read_usual_table(listing: Listing, folder: Path) -> bool:
    """Read a table that has one of the usual names, and return whether there was one."""
    files, split = listing.files, listing.split
    for name in (
        *(split + suffix for suffix in (".tsv", ".csv", ".jsonl")),
        f"cv-valid-{split}.csv",
    ):
        if files.has(folder / name):
            listing.take_split(Path(name).stem)
            read_manifest(listing, folder / name)
            return True
    for name in ("validated.tsv", "manifest.jsonl"):
        if files.has(folder / name):
            others = [f"{other}.tsv" for other in _SPLITS if files.has(folder / f"{other}.tsv")]
            if others and name == "validated.tsv" and split in _SPLITS:
                raise InputError(
                    f"{listing.name}: has no {split}.tsv, and {name} also holds the clips of "
                    f"{' and '.join(others)}; give the table to use"
                )
            read_manifest(listing, folder / name)
            listing.leave_out_unlisted_recordings()
            return True
    return False


def _read_by_layout(listing: Listing) -> None:
    files = listing.files
    for layout in LAYOUTS:
        if sources := layout.find(files):
            listing.layout = layout.name
            layout.read(listing, listing.choose(sources))
            listing.leave_out_unlisted_recordings()
            return

    tables = _with_suffix(files, TABLE_SUFFIXES)
    paired = pairs.find_pairs(files, only_beside=bool(tables or _with_suffix(files, (".json",))))
    # A note beside the odd recording must not hide the table that lists them all.
    most_are_paired = 2 * len(paired) > sum(map(is_recording, files.paths))
    if paired and (not tables or (most_are_paired and not listing.columns)):
        listing.layout = "pairs of a recording and its text"
        pairs.read_pairs(listing, listing.choose(paired))
        if tables:
            listing.notes.append(f"not read: {abridged(list(map(files.name, tables)))}")
    else:
        for suffixes in _OTHER_TABLE_SUFFIXES:
            tables = tables or _with_suffix(files, suffixes)
        tables = listing.choose(tables, by_file_name=True) if tables else []
        if len(tables) > 1:
            names = abridged(list(map(files.name, tables)))
            raise InputError(f"{listing.name}: several tables ({names}); give just the one to use")
        if tables:
            read_manifest(listing, tables[0])
    listing.leave_out_unlisted_recordings()


def _with_suffix(files: Files, suffixes: tuple[str, ...]) -> list[Path]:
    return [path for path in files.paths if path.suffix.lower() in suffixes and not is_notice(path)]
