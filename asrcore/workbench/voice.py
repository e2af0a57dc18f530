"""Gather a minute of one voice, from prompts or uploads, and ask for a model adapted to it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from asrcore.corpora.account import Account
from asrcore.corpora.corpus import read_recordings
from asrcore.corpora.layouts import read_upload
from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.language.error_rates import compare_texts
from asrcore.language.identification import looks_english
from asrcore.recognition.alignment.reference import align_text
from asrcore.recognition.results import Emissions, Word
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.workbench.phrases import LONGEST_SECONDS, VOICE, Phrase, PhraseSet, save_set

FEWEST = 4
MOST_SECONDS = 600  # in all; more is a corpus, for the command line
HELD_OUT_EVERY = 4
_SENTENCE_SECONDS = 8  # at most, where a long recording is cut
_WORST_CER = 0.65  # an unrelated text scores about 0.8

# Together they hold all 39 phonemes, and those that are learnt from hold them without the rest.
PROMPTS = (
    "The young judge enjoyed a quiet voyage through the southern islands.",
    "She usually keeps her yellow gloves in the bottom of a wooden chest.",
    "Five children laughed as the thunder shook their kitchen window.",
    "My brother found a good job in a village just north of the city.",
    "Could you please measure the flour and boil three eggs for lunch?",
    "A cold wind pushed the fishing boats back toward the shore.",
    "We should have chosen the zoo, but the boys voted for a museum.",
    "Every Thursday she brings fresh cheese and a large bag of oranges.",
    "How long does it take to drive from the airport to your house?",
    "That strange machine makes a sharp noise whenever I pull the handle.",
    "Both of them thought the television show was worth watching again.",
    "Please put the blue books on the shelf before you leave this evening.",
)


def is_held_out(position: int) -> bool:
    """Return whether the sentence at this position, from 0, is kept for the test."""
    return position % HELD_OUT_EVERY == HELD_OUT_EVERY - 1


def save_voice(sentences: Sequence[Phrase]) -> PhraseSet:
    if len(sentences) < FEWEST:
        raise InputError(f"adapting needs at least {FEWEST} sentences, or half a minute of speech")
    if not looks_english(sentence.text for sentence in sentences):
        raise InputError(
            "this does not look like English; for another language, run "
            "`asrcore train adapt --language CODE` in a terminal"
        )
    learnt = [sentence for i, sentence in enumerate(sentences) if not is_held_out(i)]
    held_out = [sentence for i, sentence in enumerate(sentences) if is_held_out(i)]
    return save_set(VOICE, learnt, held_out)


def adapt_arguments(parent: str, train: Path, valid: Path, out: Path) -> list[str]:
    places = ["--train", str(train), "--valid", str(valid), "--out", str(out)]
    return ["train", "adapt", "--from", parent, *places]


def uploaded_sentences(files: Mapping[str, bytes]) -> tuple[list[Phrase], Account]:
    """Return the usable utterances of an uploaded corpus, and the account of the others."""
    corpus = read_upload(files, "train")
    sentences, reasons, seconds = [], {}, 0.0
    for utterance, recording in read_recordings(corpus.utterances):
        try:
            if isinstance(recording, InputError):
                raise recording
            sentence = Phrase(utterance.text, recording)
            sentence.check(MOST_SECONDS)
        except InputError as error:
            reasons[utterance.id] = f"unusable: {error}"
            continue
        sentences.append(sentence)
        seconds += recording.duration
        if seconds > MOST_SECONDS:
            raise InputError(
                f"this is more than {MOST_SECONDS // 60} minutes of speech; "
                "give it to `asrcore train adapt` in a terminal"
            )
    return sentences, corpus.without(reasons).account


def needs_cutting(reading: Phrase) -> bool:
    return reading.recording.duration > LONGEST_SECONDS


def cut_into_sentences(reading: Phrase, emissions: Emissions) -> list[Phrase]:
    """Cut a long recording and its text at the widest pauses, which a forced alignment finds."""
    hypothesis = greedy_text(emissions.log_probs, emissions.alphabet)
    if compare_texts(reading.text, hypothesis).characters.rate > _WORST_CER:
        raise InputError(f"{reading.recording.name}: the text does not seem to be what is said")
    groups = _split_at_pauses(align_text(emissions, reading.text).words)
    sentences = []
    middles = [(before[-1].end + after[0].start) / 2 for before, after in pairwise(groups)]
    for words, (start, end) in zip(
        groups, pairwise([0, *middles, emissions.duration]), strict=True
    ):
        start, end = max(start, words[0].start - 1), min(end, words[-1].end + 1)
        samples = reading.recording.samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]
        sentences.append(Phrase(" ".join(word.word for word in words), Recording(samples)))
    return sentences


def _split_at_pauses(words: Sequence[Word]) -> list[Sequence[Word]]:
    """Halve the words at their widest pause, again and again, until every part is short."""
    if len(words) < 2 or words[-1].end - words[0].start <= _SENTENCE_SECONDS:
        return [words]
    margin = max(len(words) // 5, 1)  # so that no part is a stray word or two
    cut = max(
        range(margin, len(words) - margin + 1), key=lambda i: words[i].start - words[i - 1].end
    )
    return _split_at_pauses(words[:cut]) + _split_at_pauses(words[cut:])
