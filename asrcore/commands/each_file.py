"""What `transcribe` and `phonemes` share: a result for each file, and a bad file stops no other."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from asrcore.commands.process import resume_garbage_collection
from asrcore.errors import InputError

if TYPE_CHECKING:
    from asrcore.recognition.results import PhonemeTranscript, Progress, Transcript
    from asrcore.sound.audio import Recording

Result = TypeVar("Result", "Transcript", "PhonemeTranscript")

_ONE_RECORDING_EXTENSIONS = ("srt", "vtt", "TextGrid")


def output_files(files: list[str], folder: Path | None, extension: str) -> dict[str, Path]:
    """Return each recording's output file, refusing before any work one that is taken."""
    if folder is None:
        if len(files) > 1 and extension in _ONE_RECORDING_EXTENSIONS:
            raise InputError(f"a {extension} file holds one recording: for several, add --out DIR")
        return {}
    outputs = {file: folder / f"{Path(file).stem}.{extension}" for file in files}
    taken = set()
    for file, output in outputs.items():
        if output.exists():
            raise InputError(f"{output}: exists already; remove it, or choose another --out")
        if output.name.casefold() in taken:
            raise InputError(f"{file}: another recording would also be written to {output}")
        taken.add(output.name.casefold())
    folder.mkdir(parents=True, exist_ok=True)
    return outputs


def recognise_each(
    files: list[str],
    outputs: dict[str, Path],
    extension: str,
    recognise: "Callable[[Recording, Progress], Result]",
    write: Callable[..., str],
) -> int:
    """Print each result, or save it to its place in `outputs`. Return the exit status."""
    from asrcore.files import write_whole
    from asrcore.sound.audio import read_audio

    resume_garbage_collection()
    done = 0
    for file in files:
        try:
            result = _with_progress(recognise, read_audio(file))
        except InputError as error:
            print(f"asrcore: {error}", file=sys.stderr)
            continue
        if outputs:
            write_whole(outputs[file], write(result, file).encode())
        elif extension == "csv":
            print(write(result, file, header=not done), end="", flush=True)
        else:
            label = f"{file}\t" if extension == "txt" and len(files) > 1 else ""
            print(label + write(result, file), end="", flush=True)
        done += 1
    return 0 if done == len(files) else 1


def _with_progress(
    recognise: "Callable[[Recording, Progress], Result]", recording: "Recording"
) -> Result:
    from tqdm import tqdm

    from asrcore.recognition.parallel import sharing_cores

    for notice in recording.notices:
        print(f"{recording.name}: {notice}", file=sys.stderr)
    layout = "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
    bar = tqdm(total=1.0, desc=recording.name, bar_format=layout, delay=3, leave=False)
    with bar, sharing_cores(recording.duration):
        result = recognise(recording, lambda done: bar.update(done - bar.n))
    for notice in result.notices or ([] if result.words else ["no speech was heard"]):
        print(f"{recording.name}: {notice}", file=sys.stderr)
    return result
