"""Name downloads for what they hold, in a form that every system accepts."""

import regex

from asrcore.sound.audio import Recording

_LONGEST = 150  # bytes; file systems allow 255


def file_stem(*parts: object) -> str:
    """Join the parts' words with hyphens: "bigru (greedy)", "n-best" is `bigru-greedy-n-best`."""
    words = regex.findall(r"(?:[\p{L}\p{M}\p{N}]|(?<=\d)\.(?=\d))+", " ".join(map(str, parts)))
    return "-".join(words).encode()[:_LONGEST].decode(errors="ignore") or "asrcore"


def clip_name(clip: Recording, offset: float = 0.0) -> str:
    """Return a recording's name without its extension, and where a later part of it starts."""
    name = regex.sub(r"\.[A-Za-z]\w{1,4}$", "", clip.name)[:60]
    return f"{name} from {offset:.0f} s" if offset else name
