"""What the phoneme predictors are tuned and scored on: true phonemes, and Recnet's real output."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.phone_labels import Interval
from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import Run
from asrcore.decoding.pprnn.indications import Reading
from asrcore.decoding.pprnn.joint import error_features
from asrcore.errors import InputError
from asrcore.evaluation.delft.pprnn_measures import Flags, wrong_places
from asrcore.language.alphabet import PHONES
from asrcore.language.error_rates import count_errors
from asrcore.language.phoneme_streams import Text
from asrcore.recognition.alignment.phone_aligner import align_phones
from asrcore.recognition.chain import Chain, Stage
from asrcore.recognition.delft.correction import search
from asrcore.recognition.delft.predictor import Predictor
from asrcore.recognition.delft.recnet import load_recnet

MODELS = ("recnet", "recnet-tdnn")
SENTENCE = 15  # words in a row of a closed vocabulary


@dataclass(frozen=True)
class Clip:
    """A frame network's output for an utterance, up to Viterbi's phonemes, with the truth."""

    chain: Chain
    phones: list[Interval]  # without silence
    words: Sequence[Interval] = ()
    speaker: str = ""

    @property
    def reference(self) -> list[str]:
        return [phone.label for phone in self.phones]

    def errors(self, runs: Sequence[Run]) -> int:
        return count_errors(self.reference, [run.phoneme for run in runs]).errors

    def wrong(self, runs: Sequence[Run]) -> Flags:
        return wrong_places(self.reference, [run.phoneme for run in runs])

    def features(self, runs: Sequence[Run], reading: Reading) -> Floats:
        return error_features(runs, self.chain.log_probs, reading.predictions)

    def search(self, predictor: Predictor, weights: tuple[float, float] | None = None) -> list[Run]:
        scores = self.chain.model.scaled(self.chain.emissions)
        return search(scores, self.chain.hop, predictor, weights)


def recognise(utterances: list[Utterance]) -> dict[str, list[Clip]]:
    """Return each model's clips. An utterance that cannot be aligned is left out."""
    models, clips = list(map(load_recnet, MODELS)), defaultdict(list)
    for utterance in utterances:
        recording = utterance.read()
        try:
            truth = align_phones(recording, utterance.text)
        except InputError:
            continue
        phones = [phone for phone in truth.phones if phone.label in PHONES]
        for model in models:
            chain = Chain(model, model.emit(recording), Stage("hmm"))
            clips[model.name].append(Clip(chain, phones, truth.words, utterance.speaker))
    return clips


def splice(clips: list[Clip], vocabulary: list[str], sentences: int) -> list[Clip]:
    """Cut the network's output for the vocabulary's words out, and join it in random order."""
    takes = defaultdict(list)
    for clip in clips:
        hop, log_probs = clip.chain.hop, clip.chain.emissions.log_probs
        for start, end, word in clip.words:
            phones = [phone for phone in clip.phones if start < (phone.start + phone.end) / 2 < end]
            takes[word].append((log_probs[round(start / hop) : round(end / hop)], phones))
    available = [takes[word] for word in vocabulary if word in takes]

    rng, first, spliced = np.random.default_rng(0), clips[0].chain, []
    for _ in range(sentences):
        words = [available[i] for i in rng.integers(len(available), size=SENTENCE)]
        chosen = [word[rng.integers(len(word))] for word in words]
        log_probs = np.concatenate([frames for frames, _ in chosen])
        emissions = replace(first.emissions, log_probs=log_probs, speechless=())
        phones = [phone for _, word_phones in chosen for phone in word_phones]
        spliced.append(Clip(replace(first, emissions=emissions), phones))
    return spliced


def read_true_phonemes(
    predictor: Predictor, utterances: list[Utterance], seed: int
) -> tuple[list[Reading], list[Flags]]:
    """Return the predictor's reading of each transcript, and where its words really start.

    A predictor with a closed vocabulary reads as many rows of its own words instead.
    """
    rng = np.random.default_rng(seed)
    if predictor.vocabulary:
        texts = [Text.drawn_from(predictor.vocabulary, SENTENCE, rng) for _ in utterances]
    else:
        texts = [Text.of([utterance.text]) for utterance in utterances]
    streams = [text.stream(rng) for text in texts]
    readings = [predictor.read(stream.labels.tolist()) for stream in streams]
    return readings, [stream.starts_word for stream in streams]
