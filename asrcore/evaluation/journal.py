"""A system's transcripts, written line by line as they come, so that a long run can resume."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.errors import InputError
from asrcore.evaluation.scores import Output, System, scores_path
from asrcore.files import write_whole
from asrcore.language.normaliser import NORMALISER


class Journal:
    """One system's outputs by utterance id. Its file, if any, is one that `--hypotheses` reads."""

    def __init__(self, system: System, language: str, path: Path | None = None) -> None:
        self.system, self.language = system, language
        self.outputs: dict[str, Output] = {}
        self._path = path

    def add(self, utterance: Utterance, output: Output) -> None:
        self.outputs[utterance.id] = output
        if self._path:
            record = asdict(output) | {"fingerprint": self._fingerprint(utterance)}
            with open(self._path, "ab") as file:
                file.write(json.dumps(record).encode() + b"\n")

    def take_over(self, lines: list[bytes], corpus: Corpus) -> list[bytes]:
        """Adopt those outputs of an earlier run that still hold, and return their lines."""
        utterances = {utterance.id: utterance for utterance in corpus.utterances}
        kept = {}
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):  # a kill can tear the last line
                record = json.loads(line)
                utterance = utterances[record["id"]]
                if record.pop("fingerprint") == self._fingerprint(utterance):
                    self.outputs[utterance.id] = Output(**record)
                    kept[utterance.id] = line + b"\n"
        return list(kept.values())

    def _fingerprint(self, utterance: Utterance) -> str:
        # The reference and its normaliser count too, since the loss depends on them.
        system, normaliser = self.system, f"{NORMALISER} {self.language}"
        return "+".join([system.fingerprint, system.setting, utterance.fingerprint(), normaliser])


@contextmanager
def open_journal(
    folder: Path | None, corpus: Corpus, system: System, language: str, resume: bool
) -> Iterator[Journal]:
    """Open a system's journal under `folder`, for one run at a time. With none, write nothing."""
    if folder is None:
        yield Journal(system, language)
        return
    path = scores_path(folder, corpus.name, system, language, ".jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path}: another run is writing it; wait, or --save elsewhere") from None
    with lock:
        journal = Journal(system, language, path)
        earlier = path.read_bytes().splitlines() if resume and path.exists() else []
        write_whole(path, b"".join(journal.take_over(earlier, corpus)))
        yield journal
