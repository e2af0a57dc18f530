"""TIMIT's own layout, and its 61 labels folded to the 39 phones of CMUdict and silence."""

from pathlib import Path

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.listing import Listing
from asrcore.corpora.tables import keyed_lines
from asrcore.errors import InputError
from asrcore.language.alphabet import PHONES, SILENCE
from asrcore.sound.audio import SAMPLE_RATE

# TIMIT labels the closure of a stop apart from its release; CMUdict's stop is both together.
_CLOSURES = {"bcl": "B", "dcl": "D", "gcl": "G", "pcl": "P", "tcl": "T", "kcl": "K"}
_AFFRICATE_STOPS = {"jh": "d", "ch": "t"}
_GLOTTAL_STOP = "q"  # not a phoneme of English: it becomes the start of the phone that follows
TIMIT_PHONES = (
    {phone.lower(): phone for phone in PHONES}
    | _CLOSURES
    | {"ax": "AH", "ax-h": "AH", "ix": "IH", "axr": "ER", "ux": "UW", "hv": "HH"}
    | {"el": "L", "em": "M", "en": "N", "eng": "NG", "nx": "N", "dx": "D"}
    | dict.fromkeys(("h#", "pau", "epi", _GLOTTAL_STOP), SILENCE)
)


def find_timit(files: Files) -> list[Path]:
    """Return the phone labels under a folder such as TIMIT/TRAIN, in upper or lower case."""
    return [path for path in files.paths if path.suffix.lower() == ".phn"]


def read_timit(listing: Listing, label_files: list[Path]) -> None:
    for labels in label_files:
        cased = str.upper if labels.suffix.isupper() else str.lower
        audio, sentence = labels.with_suffix(cased(".wav")), labels.with_suffix(cased(".txt"))
        speaker = labels.parent.name
        key = f"{speaker}-{labels.stem}"
        if labels.stem.lower() in ("sa1", "sa2"):  # it is the custom to leave these out
            listing.leave_out(key, "a sentence that every speaker reads")
            listing.account_for(audio)
        else:
            words = listing.files.text(sentence).split()[2:]  # after its first and last sample
            listing.add(Utterance(key, audio, " ".join(words), speaker, origin=str(sentence)))


def fold_timit(phn: str, name: str | Path = "labels") -> list[tuple[float, float, str]]:
    """Return the text of a .PHN file as (start, end, our label), in seconds."""
    folded: list[tuple[float, float, str]] = []
    previous = ""
    for origin, first, rest in keyed_lines(phn, name):
        try:
            last, label = rest.split()
            start, end = int(first) / SAMPLE_RATE, int(last) / SAMPLE_RATE
            phone = TIMIT_PHONES[label]
        except (ValueError, KeyError) as error:
            raise InputError(f"{origin}: expected two sample numbers and a TIMIT phone") from error
        stop = _AFFRICATE_STOPS.get(label, label)
        is_release = previous in _CLOSURES and previous == f"{stop}cl"
        if is_release or previous == _GLOTTAL_STOP:
            start = folded.pop()[0]
        folded.append((start, end, phone))
        previous = label
    return folded
