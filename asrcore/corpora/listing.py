"""A corpus while it is being read. Each layout's reader adds to one of these."""

import os
from dataclasses import replace
from pathlib import Path

from asrcore.corpora.account import abridged
from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import AudioFile, Corpus, Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.names import folded, is_recording
from asrcore.corpora.splits import choose_split, split_name
from asrcore.corpora.tables import check_length
from asrcore.errors import InputError
from asrcore.language.normaliser import is_ignored


class Listing:
    def __init__(self, name: str, files: Files, split: str, columns: Columns | None) -> None:
        self.name, self.files, self.split, self.columns = name, files, split, columns or {}
        self.layout = ""
        self.notes: list[str] = []
        self._utterances: dict[str, Utterance] = {}
        self._left_out: dict[str, str] = {}
        self._audio_files: dict[tuple[Path, int | None], AudioFile] = {}
        self._accounted_for: set[str] = set()
        self._split_folders: set[str] | None = None  # None while the corpus has shown no splits

    def add(self, utterance: Utterance, channel: int | None = None) -> None:
        """Add an utterance, unless its transcript says to ignore it. Ids must be unique."""
        check_length(utterance.text, utterance.origin)
        if first := self._utterances.get(utterance.id):
            raise InputError(f"{utterance.origin}: {utterance.id} is also in {first.origin}")
        self.account_for(utterance.audio)
        if is_ignored(utterance.text):
            self.leave_out(utterance.id, "marked to be ignored")
            return
        speaker = {"speaker": utterance.speaker} if utterance.speaker else {}
        self._utterances[utterance.id] = replace(
            utterance,
            fields={**utterance.fields, **speaker},
            source=self.audio_file(utterance.audio, channel),
        )

    def leave_out(self, key: str, reason: str) -> None:
        self._left_out[key] = reason

    def account_for(self, path: Path) -> None:
        """Record that a file has been dealt with, so that it is not reported as unpartnered."""
        self._accounted_for.add(folded(os.path.normpath(path)))

    def audio_file(self, path: Path, channel: int | None = None) -> AudioFile:
        if (path, channel) not in self._audio_files:
            self._audio_files[path, channel] = AudioFile(path, self.files.content(path), channel)
        return self._audio_files[path, channel]

    def choose(self, sources: list[Path], by_file_name: bool = False) -> list[Path]:
        """Return those files of transcripts that belong to the wanted split, each of them once.

        The split is told by the names of their folders, and with `by_file_name` by their own too.
        """
        shared = len(Path(os.path.commonpath([path.parent for path in sources])).parts)
        groups: dict[str, list[Path]] = {}
        for path in sources:
            names = path.parent.parts[shared:] + ((path.stem,) if by_file_name else ())
            groups.setdefault(split_name(names), []).append(path)
        if len(groups) > 1:
            chosen = self.choose_among(list(groups))
            self.files.hide_folders([name for name in groups if name not in chosen])
            sources = sorted(path for name in chosen for path in groups[name])
        return self._without_linked_twins(sources)

    def choose_among(self, names: list[str]) -> list[str]:
        """Return the names of the splits to read, and say in the account what is not read."""
        chosen = choose_split(names, self.split, self.name)
        others = [name or "what is in no split" for name in names if name not in chosen]
        if others:
            self.notes.append(f"read {abridged(chosen)}, and not {abridged(others)}")
        else:
            self.notes.append(f"read {abridged(chosen)} together")
        if len(chosen) == 1:
            self.take_split(chosen[0])
        self._split_folders = set(map(folded, chosen))
        return chosen

    def take_split(self, name: str) -> None:
        """Name the corpus after the split that is read."""
        self._split_folders = {folded(name)}
        self.name = f"{self.name}/{name}"

    def leave_out_unpartnered(self, paths: list[Path], reason: str) -> None:
        """Report those of these files that nothing has used, unless they may be another split's."""
        for path in paths:
            if folded(os.path.normpath(path)) in self._accounted_for:
                continue
            name = self.files.name(path)
            folders = self._split_folders
            if folders is None or folders.intersection(folded(name).split("/")):
                self.leave_out(name, reason)

    def leave_out_unlisted_recordings(self) -> None:
        recordings = list(filter(is_recording, self.files.paths))
        self.leave_out_unpartnered(recordings, "no transcript")

    def corpus(self) -> Corpus:
        for cause in dict.fromkeys(self.files.passed_over.values()):
            paths = [path for path, why in self.files.passed_over.items() if why == cause]
            self.notes.append(f"not read ({cause}): {abridged(list(map(self.files.name, paths)))}")
        utterances = list(self._utterances.values())
        if utterances and not any(utterance.text for utterance in utterances):
            self.notes.append("every transcript is empty")
        corpus = Corpus(self.name, utterances, self.layout, self._left_out, tuple(self.notes))
        if not utterances:
            advice = "found no transcripts; a table of 'file' and 'text' would do"
            raise InputError("; ".join([f"{self.name}: {advice}", *corpus.account.lines(1)[1:3]]))
        return corpus

    def _without_linked_twins(self, sources: list[Path]) -> list[Path]:
        """Leave out the folders that are only links to others among them."""
        folders = dict.fromkeys(path.parent for path in sources)
        real = {folder: self.files.real_folder(folder) for folder in folders}
        root = self.files.real_folder(self.files.root)
        first_route: dict[Path, Path] = {}
        for folder, place in real.items():
            if place not in first_route or place == root / self.files.name(folder):
                first_route[place] = folder
        twins = {folder for folder, place in real.items() if first_route[place] != folder}
        for folder in sorted(twins):
            self.files.passed_over[folder] = "a link to a folder that is read already"
        for path in self.files.paths if twins else ():
            if path.parent in twins:
                self.account_for(path)
        return [path for path in sources if path.parent not in twins]
