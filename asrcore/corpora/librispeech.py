"""LibriSpeech: a file of transcripts in each chapter's folder, beside its recordings."""

from pathlib import Path

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.listing import Listing
from asrcore.corpora.tables import keyed_lines


def find_librispeech(files: Files) -> list[Path]:
    return [path for path in files.paths if path.name.endswith(".trans.txt")]


def read_librispeech(listing: Listing, chapters: list[Path]) -> None:
    for chapter in chapters:
        for origin, key, text in keyed_lines(listing.files.text(chapter), chapter):
            audio = listing.files.find_audio(f"{key}.flac", [chapter.parent], origin)
            speaker = key.split("-")[0]
            listing.add(Utterance(key, audio, text, speaker, origin=origin))
