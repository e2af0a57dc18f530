"""Turn a network's posteriors into words with times, confidences and the n best readings.

The first pass makes a word lattice. A network with two heads then rescores its arcs with both.
The best path through the lattice is the transcript.
"""

from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from asrcore.decoding.beam import Floats, Topology
from asrcore.decoding.boundaries import inside_word
from asrcore.decoding.greedy import best_path, spell
from asrcore.decoding.lattice import LatticePath, TimedWord, WordLattice
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_PHONEMES, SPACE, Alphabet
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.parallel import in_processes
from asrcore.recognition.results import Alternative, EncodedPiece, Progress, Word
from asrcore.recognition.word_search import unspaced
from asrcore.recognition.word_search.confidence import confidence_features, confidences
from asrcore.recognition.word_search.first_pass import first_pass
from asrcore.recognition.word_search.language_model import LanguageModel, language_model
from asrcore.recognition.word_search.rescoring import Rescorer, greedy_arcs
from asrcore.sound.pauses import cut_at_minima

LONGEST_PASSAGE = 40.0  # seconds searched in one go
_PAUSE_WINDOW = 1.5  # seconds over which symbols are counted, to find a pause between passages

Decoded = tuple[tuple[Word, ...], tuple[Alternative, ...]]


class Reading(NamedTuple):
    """An `Alternative` without its times."""

    text: str
    acoustic: float
    language: float
    score: float


class Passage(NamedTuple):
    words: tuple[TimedWord, ...]
    features: Floats  # (words, confidence features)
    n_best: list[Reading]


def decode_words(
    log_probs: Floats,
    alphabet: Alphabet,
    hop: float,
    settings: BeamSettings,
    phoneme_log_probs: Floats | None = None,
    topology: Topology | None = None,
    progress: Progress | None = None,
    wanted: tuple[float, float] = (0, np.inf),
) -> Decoded:
    """Return the words and the n best readings of the passages that overlap the `wanted` seconds.

    A frame network also gives a `topology` of self-loops.
    """
    parts = _cut_passages(log_probs, alphabet, hop, settings, topology)
    parts = [part for part in parts if part.stop * hop > wanted[0] and part.start * hop < wanted[1]]
    passages = in_processes(
        decode_passage,
        (log_probs[part] for part in parts),
        *map(repeat, (alphabet, hop, settings)),
        (None if phoneme_log_probs is None else phoneme_log_probs[part] for part in parts),
        repeat(topology),
    )
    words: list[Word] = []
    alternatives: list[Alternative] = []
    for part, passage in zip(parts, passages, strict=True):
        start, end = part.start * hop, part.stop * hop
        times = start + word_times(passage.words, hop, settings).clip(0, end - start)
        chances = confidences(passage.features, settings.calibration).tolist()
        for word, (began, ended), chance in zip(
            passage.words, times.tolist(), chances, strict=True
        ):
            words.append(Word(word.word, round(began, 3), round(ended, 3), chance))
        alternatives += [Alternative(text, start, end, *scores) for text, *scores in passage.n_best]
        if progress:
            progress(part.stop / len(log_probs))
    if unspaced.has_unspaced_letters(alphabet):
        words = unspaced.join_letters(words, log_probs, alphabet, hop)
    return tuple(words), tuple(alternatives)


def decode_passage(
    log_probs: Floats,
    alphabet: Alphabet,
    hop: float,
    settings: BeamSettings,
    phonemes: Floats | None = None,
    topology: Topology | None = None,
) -> Passage:
    """Decode up to `LONGEST_PASSAGE` seconds. With two heads, the first pass reads the phonemes."""
    language = _language_model_for(alphabet, settings)
    searched, labels = (log_probs, alphabet) if phonemes is None else (phonemes, ENGLISH_PHONEMES)
    if unspaced.has_unspaced_letters(alphabet):
        labels, settings = unspaced.for_search(alphabet, settings)
    sentence, arcs, score, on_path = first_pass(searched, labels, hop, settings, topology)

    greedy = greedy_words(log_probs, alphabet) if alphabet.spells else []
    rescorer = Rescorer(log_probs, phonemes, alphabet, hop, language, settings)
    if phonemes is not None:
        arcs = rescorer.rescore(sentence, arcs + greedy_arcs(sentence, greedy))

    lattice = WordLattice(sentence, arcs)
    paths = lattice.best(max(settings.n_best, 1))
    words = paths[0].words
    features = confidence_features(
        words,
        lattice.posteriors(words, settings.temperature),
        on_path,
        searched.max(axis=1),
        greedy,
        language.word_log_probs([word.word for word in words]),
    )
    return Passage(words, features, _readings(paths, score, rescorer) if settings.n_best else [])


def word_times(words: Sequence[TimedWord], hop: float, settings: BeamSettings) -> Floats:
    """Return each word's start and end. A CTC spike is shorter than its sound, so it is widened."""
    times = np.array([(word.start, word.end) for word in words]).reshape(-1, 2) * hop
    starts, ends = times[:, 0] - settings.early, times[:, 1] + settings.late
    # Neighbours that now overlap meet halfway.
    middles = (ends[:-1] + starts[1:]) / 2
    ends[:-1], starts[1:] = np.minimum(ends[:-1], middles), np.maximum(starts[1:], middles)
    return np.maximum.accumulate(np.column_stack([starts, ends]).ravel()).reshape(-1, 2)


def _language_model_for(alphabet: Alphabet, settings: BeamSettings) -> LanguageModel:
    """Return the settings' language model. Refuse one, or own words, that do not fit."""
    model = language_model(settings.language_model, settings.spoken_own_words)
    if model.language != alphabet.language:
        raise InputError(
            f"the language model is for {model.language}, and the network for {alphabet.language}; "
            f"`asrcore lm --language {alphabet.language}` builds one that fits"
        )
    for word in settings.spoken_own_words if alphabet.spells else ():
        if unknown := "".join(sorted(alphabet.unknown(word))):
            raise InputError(f"own words: the network cannot spell {word!r}, as it lacks {unknown}")
    return model


def times_in_piece(
    piece: EncodedPiece, words: Sequence[TimedWord], hop: float, settings: BeamSettings
) -> list[list[float]]:
    """Return each word's start and end in seconds of the recording, kept within its piece."""
    times = piece.start - piece.lead + word_times(words, hop, settings)
    return list(times.clip(piece.start, piece.end).round(3).tolist())


def _cut_passages(
    log_probs: Floats,
    alphabet: Alphabet,
    hop: float,
    settings: BeamSettings,
    topology: Topology | None,
) -> list[slice]:
    """Return stretches of steps, cut between words where the network writes the fewest symbols."""
    longest = int(LONGEST_PASSAGE / hop)
    if len(log_probs) <= longest:
        return [slice(0, len(log_probs))] if len(log_probs) else []
    path, window = log_probs.argmax(axis=1), np.hanning(int(_PAUSE_WINDOW / hop))
    activity = np.convolve(path != 0, window / window.sum(), "same")  # from 0 to 1
    cuts = cut_at_minima(activity + inside_word(path, alphabet.labels), longest)
    for i, cut in enumerate(cuts):
        if SPACE not in alphabet.labels and path[cut - 2 : cut + 2].any():
            # With neither a space nor a pause to go by, a short search finds a word's start.
            around = slice(cut - len(window), cut + len(window))
            words = first_pass(log_probs[around], alphabet, hop, settings, topology).sentence
            shifts = [around.start + word.start - cut for word in words]
            cuts[i] += min(shifts, key=abs, default=0)
    return [slice(*edges) for edges in pairwise([0, *cuts, len(log_probs)])]


def greedy_words(log_probs: Floats, alphabet: Alphabet) -> list[TimedWord]:
    spans = spell(best_path(log_probs, alphabet.labels))
    words = (TimedWord(span.label.strip("'"), span.start, span.end) for span in spans)
    return [word for word in words if word.word]


def _readings(paths: list[LatticePath], base: float, rescorer: Rescorer) -> list[Reading]:
    """Return the paths with their scores, given the `base` score to which their gains add."""
    texts = [[word.word for word in path.words] for path in paths]
    language_scores = rescorer.language_scores(texts).tolist()
    if rescorer.alphabet.spells:  # score the transcript afresh, by every head and on all its paths
        base = float(rescorer.acoustic_scores(texts[:1])[0]) + language_scores[0] - paths[0].gain
    readings = []
    for text, path, language_score in zip(texts, paths, language_scores, strict=True):
        # Gains are measured one at a time, so their sum is an estimate, which could pass 0.
        acoustic = min(float(base + path.gain - language_score), 0.0)
        log_prob = float(rescorer.language.word_log_probs(text).sum())
        readings.append(Reading(" ".join(text), acoustic, log_prob, acoustic + language_score))
    return [readings[0], *sorted(readings[1:], key=lambda reading: -reading.score)]
