"""A system's transcripts, written line by line as they come, so that a long run can resume."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from asrcore.evaluation.scores import Output
from asrcore.files import write_whole


class Journal:
    """Outputs by utterance id. Its file is one that `--hypotheses` reads."""

    def __init__(self, path: Path | None, fingerprint: str, resume: bool) -> None:
        self._path, self._fingerprint = path, fingerprint
        self.outputs: dict[str, Output] = {}
        if path is None:
            return
        for line in path.read_bytes().splitlines() if resume and path.exists() else ():
            with suppress(ValueError, KeyError, TypeError):  # a kill can tear the last line
                fields = json.loads(line)
                if fields.pop("fingerprint") == fingerprint:
                    self.outputs[fields["id"]] = Output(**fields)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, b"".join(map(self._line, self.outputs.values())))

    def add(self, output: Output) -> None:
        self.outputs[output.id] = output
        if self._path:
            with open(self._path, "ab") as file:
                file.write(self._line(output))

    def _line(self, output: Output) -> bytes:
        return json.dumps(asdict(output) | {"fingerprint": self._fingerprint}).encode() + b"\n"
