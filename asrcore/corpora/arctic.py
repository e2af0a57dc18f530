"""CMU ARCTIC and other Festvox voices: `etc/txt.done.data` and `wav/` in each speaker's folder."""

import re
from pathlib import Path

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.listing import Listing
from asrcore.errors import InputError

_PROMPT = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')


def find_arctic(files: Files) -> list[Path]:
    return [path for path in files.paths if path.parts[-2:] == ("etc", "txt.done.data")]


def read_arctic(listing: Listing, prompt_files: list[Path]) -> None:
    for prompts in prompt_files:
        voice = prompts.parents[1]
        speaker = re.sub(r"cmu_us_(\w+)_arctic", r"\1", voice.name or listing.name)
        for number, line in enumerate(listing.files.text(prompts).splitlines(), 1):
            origin = f"{prompts}, row {number}"
            if match := _PROMPT.fullmatch(line.strip()):
                # Every speaker reads the same prompts, so only this speaker's folder is searched.
                audio, text = voice / "wav" / f"{match[1]}.wav", match[2].replace('\\"', '"')
                listing.add(Utterance(f"{speaker}/{match[1]}", audio, text, speaker, origin=origin))
            elif line.strip():
                raise InputError(f'{origin}: expected ( name "text" )')
