"""Remove what transcribers write about the sound, as against the words that were said."""

import re

from asrcore.language.dictionary import is_known

IGNORE_MARKER = "ignore_time_segment_in_scoring"

# Each of these, with any regular ending, names an event that transcripts note.
_EVENT = re.compile(
    r"(?:nois[ey]|silence|silent|pause|music|instrumental|applause|applaud|clap|cheer|boo|laughter"
    r"|laugh|chuckle?|giggle?|snicker|breathe?|inhale?|exhale?|sigh|gasp|panting|yawn|snore?|cough"
    r"|throat|sneeze?|sniff|sniffle?|snort|swallow|gulp|smack|hiccup|burp|grunt|groan|moan|sob"
    r"|cry|cries|scream|shout|yell|whisper|mumble?|mutter|stutter|stammer|scoff|hum|sing|whistle?"
    r"|chatter|murmur|babble|inaudible|unintelligible|indistinct|indiscernible|unclear|garbled"
    r"|crosstalk|overlap|interruption|hesitation|sic|phonetic|static|beep|bleep|buzz|click|knock"
    r"|bang|slam|thud|creak|squeak|rustle?|rings|ringing|chime|bark|chirp|footstep|typing|gunshot"
    r"|rire|risa|aplauso|applaus|lachen|musik|musique|música|смех|аплодисменты|музыка|笑|拍手|音楽)"
    r"(?:e?s|e?d|[bmp]?ing)?"
)
# These name an event in square brackets. In parentheses they are more often part of the sentence.
_SOURCES = {
    *("sound", "sounds", "audio", "speech", "speaker", "speaks", "speaking", "talking", "cross"),
    *("foreign", "unknown", "blank", "empty", "filler", "background", "audience", "crowd"),
    *("door", "doorbell", "bell", "phone", "ring", "tap", "tapping", "crash", "siren", "horn"),
    *("engine", "traffic", "wind", "rain", "thunder", "explosion", "sil", "fil", "sta", "int"),
}
# In parentheses, an event may have only these beside it.
_QUALIFIERS = _SOURCES | {
    *("and", "in", "the", "a", "his", "her", "all", "both", "people", "baby", "dog", "birds"),
    *("long", "short", "loud", "loudly", "soft", "softly", "deep", "deeply", "heavy", "heavily"),
    *("upbeat", "dramatic", "gentle", "clears", "clearing", "plays", "playing", "continues"),
    *("ends", "lip", "vocalized"),
}
_LONGEST_TAG = 5  # words

_MAY_HOLD_A_TAG = re.compile(r"[\[<{(（【*+_]|[!%]\w")
_BRACKETED = re.compile(
    r"\[[^\[\]]{1,80}\]|\{[^{}]{1,80}\}|<[^<>\s](?:[^<>]{0,80}[^<>\s])?>|【[^【】]{1,80}】"
    r"|[(（][^()（）]{1,80}[)）]|\*\w[^*]{0,80}\*"
)
_BARE_TAG = re.compile(
    rf"(?<!\S)(?:!(?:sil|enter|exit|null)|%hesitation|\+\+?[a-z_]+\+\+?)(?!\w)|{IGNORE_MARKER}"
    r"|(?<=[a-z])\(\d\)",  # TED-LIUM's "the(2)" is the second pronunciation of "the"
    re.IGNORECASE,
)
_FOREIGN_SPEECH = re.compile(r"speak(?:s|ing) (?:in )?(?:a )?foreign language")
_LETTERS = re.compile(r"[^\W\d_]+")


def without_tags(text: str) -> str:
    """Return the text without tags such as "[noise]". Real words in brackets stay."""
    if not _MAY_HOLD_A_TAG.search(text):
        return text
    return _BRACKETED.sub(_spoken_part, _BARE_TAG.sub(" ", text))


def _spoken_part(match: re.Match[str]) -> str:
    bracket, inside = match[0][0], match[0][1:-1].strip()
    if inside.startswith("laughter-"):  # Switchboard's way to write a word said while laughing
        return f" {inside.removeprefix('laughter-')} "
    if bracket in "(（*":
        return " " if _is_stage_direction(inside) else match[0]
    before = match.string[match.start() - 1 : match.start()]
    after = match.string[match.end() : match.end() + 1]
    is_part_of_word = bracket == "[" and len(inside) <= 3 and (before + after).isascii()
    if is_part_of_word and (before.isalpha() or after.isalpha()) and not _has_event(inside):
        return inside  # as in "[T]he" and "walk[ed]"
    return " " if _is_tag(inside, bracket) else match[0]


def _is_stage_direction(inside: str) -> bool:
    """Return whether words in parentheses are an event. Mostly they are part of the sentence."""
    words = _LETTERS.findall(inside.lower())
    others = [word for word in words if not _EVENT.fullmatch(word)]
    is_event = len(others) < len(words) and _QUALIFIERS.issuperset(others)
    return is_event or bool(_FOREIGN_SPEECH.fullmatch(inside.lower()))


def _is_tag(inside: str, bracket: str) -> bool:
    """Return whether what stands in square, curly or angle brackets is an annotation."""
    if " " in inside:
        is_markup = bracket == "<" and ("=" in inside or inside.startswith("v "))
        return is_markup or (len(inside.split()) <= _LONGEST_TAG and _has_event(inside))
    is_ordinary_word = is_known(inside.lower()) and not (len(inside) > 1 and inside.isupper())
    return bracket == "<" or _has_event(inside) or not (is_ordinary_word or inside.isdigit())


def _has_event(inside: str) -> bool:
    words = _LETTERS.findall(inside.lower())
    return any(word in _SOURCES or _EVENT.fullmatch(word) for word in words)
