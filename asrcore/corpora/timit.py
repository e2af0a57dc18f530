"""TIMIT's own layout, and its 61 labels folded to the 39 phones of CMUdict and silence."""

from collections.abc import Iterator
from pathlib import Path

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.tables import keyed_lines
from asrcore.errors import InputError
from asrcore.language.alphabet import PHONES, SILENCE
from asrcore.sound.audio import SAMPLE_RATE

# TIMIT labels the closure of a stop apart from its release; CMUdict's stop is both together.
_CLOSURES = {"bcl": "B", "dcl": "D", "gcl": "G", "pcl": "P", "tcl": "T", "kcl": "K"}
_GLOTTAL_STOP = "q"  # not a phoneme of English: it becomes the start of the phone that follows
TIMIT_PHONES = (
    {phone.lower(): phone for phone in PHONES}
    | _CLOSURES
    | {"ax": "AH", "ax-h": "AH", "ix": "IH", "axr": "ER", "ux": "UW", "hv": "HH"}
    | {"el": "L", "em": "M", "en": "N", "eng": "NG", "nx": "N", "dx": "D"}
    | dict.fromkeys(("h#", "pau", "epi", _GLOTTAL_STOP), SILENCE)
)


def timit_utterances(files: Files) -> Iterator[Utterance]:
    """Every sentence under a folder such as TIMIT/TRAIN, in upper or lower case.

    SA1 and SA2 are left out, as is the custom: all 630 speakers read them.
    """
    for labels in files.paths:
        if labels.suffix.lower() == ".phn" and labels.stem.lower() not in ("sa1", "sa2"):
            cased = str.upper if labels.suffix.isupper() else str.lower
            audio, sentence = (labels.with_suffix(cased(end)) for end in (".wav", ".txt"))
            text = " ".join(files.text(sentence).split()[2:])  # after its first and last sample
            speaker = labels.parent.name
            yield Utterance(f"{speaker}-{labels.stem}", audio, text, speaker, origin=str(sentence))


def fold_timit(phn: str, name: str | Path = "labels") -> list[tuple[float, float, str]]:
    """The text of a .PHN file as (start, end, our label), in seconds."""
    folded: list[tuple[float, float, str]] = []
    previous = ""
    for origin, first, rest in keyed_lines(phn, name):
        try:
            last, label = rest.split()
            start, end, phone = (
                int(first) / SAMPLE_RATE,
                int(last) / SAMPLE_RATE,
                TIMIT_PHONES[label],
            )
        except (ValueError, KeyError) as error:
            raise InputError(f"{origin}: expected two sample numbers and a TIMIT phone") from error
        released = previous in _CLOSURES and previous[0] == {"jh": "d", "ch": "t"}.get(label, label)
        if released or previous == _GLOTTAL_STOP:
            start = folded.pop()[0]
        folded.append((start, end, phone))
        previous = label
    return folded
