"""The lessons on language models, the transducer and attention, against outside truth."""

import itertools
import math

import numpy as np
import pytest
import torch
from conftest import EXAMPLES
from live_models import random_model

from asrcore.lessons import attention, ngrams, transducer
from asrcore.networks import whisper
from asrcore.networks.transducer import Transducer
from asrcore.recognition.models import load_recogniser, model_info
from asrcore.recognition.word_search.language_model import language_model
from asrcore.sound.audio import Recording, read_audio

SPEECH = read_audio(EXAMPLES / "listening.flac")


def test_the_lookups_multiply_to_the_decoders_probabilities():
    model, words = (
        language_model(),
        ["we", "walked", "down", "to", "the", "xylophone", "blorf", "river", "of", "the"],
    )
    found = ngrams.estimates(model, words, model.ngram.order - 1)
    assert [-each.bits * math.log(2) for each in found] == pytest.approx(
        model.word_log_probs(words), abs=1e-4
    )
    assert {each.order for each in found} == {1, 2, 3}
    assert ngrams.perplexity(found) < ngrams.perplexity(ngrams.estimates(model, words, 0))


def test_gibberish_is_more_perplexing_than_english():
    english, gibberish = (
        ngrams.perplexity(ngrams.estimates(language_model(), text.split(), 2))
        for text in ("the cat sat on the mat", "xqzt blorf wug znarp")
    )
    assert gibberish > 10 * english


def test_the_likeliest_words_are_those_that_trying_every_word_finds():
    model = ngrams.from_pasted("The cat sat on the mat. The cat ran to the dog.", 3)
    tried = [ngrams.estimate(model, ("the", "cat"), word or ngrams.END) for word in model.words]
    assert sum(each.probability / each.spelling for each in tried) == pytest.approx(1, abs=0.01)
    best = sorted((each for each in tried if each.is_known), key=lambda each: each.bits)[:4]
    assert set(ngrams.likeliest(model, ("the", "cat"), 4)) == set(best)


def test_a_pasted_text_changes_the_transcript_and_writes_no_file(run_page, asrcore_home):
    def error_rate(**link):
        app = run_page("pages/lessons/language.py", tab="Build your own", example="river", **link)
        line = next(text.value for text in app.markdown if "Yours" in text.value)
        return int(line.rpartition("WER **")[2].rstrip("%*"))

    files = set(asrcore_home.rglob("*"))
    assert error_rate(model="srnn", cheat="on") < error_rate(model="srnn")
    assert set(asrcore_home.rglob("*")) == files


def test_the_grid_agrees_with_torchaudio_and_with_every_path():
    torch.manual_seed(0)
    head, labels, steps = Transducer(4, 5, 8, 8, 0.0).eval(), [2, 2, 4], 4
    encoded = torch.randn(steps, 4)
    grid = transducer.fill_grid(head, transducer.Heard(encoded.numpy(), 0.04, 0, ()), labels)
    with torch.no_grad():
        predicted = head.predict(torch.tensor([labels]))[0]
        chances = head.join(head.project(encoded)[:, None], predicted).exp().numpy()
    through = np.zeros((steps, len(labels) + 1))
    for writes in itertools.combinations(range(steps + len(labels) - 1), len(labels)):
        t, u, chance, points = 0, 0, 1.0, []
        for move in range(steps + len(labels)):
            points.append((t, u))
            chance *= chances[t, u, labels[u] if move in writes else 0]
            t, u = (t, u + 1) if move in writes else (t + 1, u)
        through[tuple(zip(*points, strict=True))] += chance
    assert grid.loss == pytest.approx(-math.log(through[0, 0]), abs=1e-4)
    assert grid.loss == pytest.approx(grid.torchaudio_loss, abs=1e-4)
    assert grid.gamma == pytest.approx(through / through[0, 0], abs=1e-4)


def test_each_greedy_decision_takes_the_likeliest_label(tmp_path):
    small = [f"network.{key}=16" for key in ("width", "units", "prediction_units", "joiner_width")]
    model = load_recogniser(random_model(tmp_path / "m", "stream-rnn", *small).path, "cpu")
    with torch.no_grad():
        model.network.transducer.output.bias[0] = 1.0  # so that it writes now and then
    heard = transducer.Heard.of(model, model.emit(SPEECH))
    made = [
        decision
        for step in range(len(heard.encoded))
        for decision in transducer.decisions(model.network.transducer, heard, step)
    ]
    letters = [decision for decision in made if decision.label]
    assert [decision.label for decision in letters] == heard.labels != []
    assert all(decision.probabilities.argmax() == decision.label for decision in letters)


@pytest.fixture(scope="module")
def attending():
    if model_info("whisper-rnn").missing():
        pytest.skip("needs Whisper's weights")
    return load_recogniser("whisper-rnn", "cpu")


def test_the_drawn_weights_are_those_that_the_decoder_used(attending, monkeypatch):
    emissions, used, kernel = attending.emit(SPEECH), [], whisper.attention
    frames = len(emissions.encoded[0].states)

    def spy(queries, keys, values, mask):
        if mask is None:  # only the text's own attention is masked
            each_frame = torch.eye(frames).expand(1, keys.shape[1], frames, frames)
            attend = torch.nn.functional.scaled_dot_product_attention
            used.append(attend(queries.float(), keys.float(), each_frame)[0])
        return kernel(queries, keys, values, mask)

    monkeypatch.setattr(whisper, "attention", spy)
    attended = attention.with_guard(attending, emissions)
    layers, _, tokens, _ = attended.weights.shape
    assert attended.weights == pytest.approx(
        torch.stack(used[-layers:])[:, :, -tokens:].numpy(), abs=2e-3
    )
    assert attended.text == attending.decode(emissions).text
    peaks = attended.mean_of(attended.aligning_heads()).argmax(axis=1)
    assert np.corrcoef(peaks, np.arange(tokens))[0, 1] > 0.8


def test_a_cut_sentence_loops_without_the_guard_only(attending):
    emissions = attending.emit(Recording(SPEECH.samples[: len(SPEECH.samples) * 3 // 5]))
    alone = attention.without_guard(attending, emissions)
    assert alone.repeats > 1 and not alone.ended
    assert attention.with_guard(attending, emissions).repeats == 1
