"""Set an adapted model against its parent: on the voice's held-out sentences, and on others."""

from collections.abc import Sequence
from dataclasses import dataclass

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation.overlap import training_overlap
from asrcore.language.error_rates import ErrorCounts, TextErrors, compare_texts
from asrcore.recognition.interfaces import Recogniser
from asrcore.store import ModelFolder
from asrcore.workbench.corpora import own_corpora

_OTHER_UTTERANCES = 40
_UNHEARD_PARTS = ("LibriSpeech/dev-clean", "LibriSpeech/test-clean")  # by any shipped model
_MOST_WORDS = 25  # of an utterance; longer ones only add to the wait


@dataclass(frozen=True)
class Comparison:
    """Two models' errors on the same utterances."""

    utterances: Sequence[Utterance]
    before: list[TextErrors]
    after: list[TextErrors]

    @classmethod
    def of(
        cls, parent: Recogniser, child: Recogniser, utterances: Sequence[Utterance], decoder: str
    ) -> "Comparison":
        before: list[TextErrors] = []
        after: list[TextErrors] = []
        for utterance in utterances:
            recording = utterance.read()
            for model, errors in ((parent, before), (child, after)):
                errors.append(
                    compare_texts(utterance.text, model.transcribe(recording, decoder).text)
                )
        return cls(utterances, before, after)

    @property
    def words(self) -> tuple[ErrorCounts, ErrorCounts]:
        """The word errors before and after."""
        before, after = ([errors.words for errors in side] for side in (self.before, self.after))
        return sum(before, ErrorCounts()), sum(after, ErrorCounts())

    @property
    def characters(self) -> tuple[ErrorCounts, ErrorCounts]:
        before, after = ([e.characters for e in side] for side in (self.before, self.after))
        return sum(before, ErrorCounts()), sum(after, ErrorCounts())


def other_voices(model: ModelFolder) -> tuple[str, list[Utterance]]:
    """Return speech of other people that the model did not train on, and a phrase that names it."""
    downloaded = own_corpora()
    for name in filter(downloaded.__contains__, _UNHEARD_PARTS):
        try:
            corpus = read_corpus(downloaded[name])
        except InputError:  # such as a download that has not finished
            continue
        trained_on, _ = training_overlap(model, corpus)
        unheard = [u for u in corpus.utterances if u.id not in trained_on]
        short = [u for u in unheard if len(u.text.split()) <= _MOST_WORDS]
        if chosen := spread(short, _OTHER_UTTERANCES):
            return f"{len(chosen)} sentences of your {name}", chosen
    return "the example clips, which are three synthetic voices", example_clips()
