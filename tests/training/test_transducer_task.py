import numpy as np
import pytest
import torch
from tiny_runs import EXAMPLES, example_corpus, write_manifest

from asrcore.errors import InputError
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.training.recipe import read_recipe
from asrcore.training.tasks.task import build_task
from asrcore.training.train import train

SMALL = [
    *("network.layers=2", "network.width=48", "network.units=48", "network.dropout=0.0"),
    *("network.prediction_units=48", "network.joiner_width=48", "features.bands=24"),
    "training.half_precision=false",
]


def task_on(corpus, name, *settings):
    torch.manual_seed(0)
    return build_task(read_recipe(name, settings), [corpus], corpus, torch.device("cpu"))


def test_every_weight_gets_a_gradient_from_any_batch(tmp_path):
    """`DistributedDataParallel` waits for ever for one that does not."""
    task = task_on(example_corpus(tmp_path), "stream-rnn", *SMALL, "augmentation.no_speech=0.4")
    assert not task.clips[3].has_speech
    for rows in ([0], [3], [0, 1, 3]):
        task.network.zero_grad()
        task.compute_loss(rows).total.backward()
        assert all(weights.grad.isfinite().all() for weights in task.network.parameters())


def test_a_network_without_the_head_is_refused(tmp_path):
    task = task_on(example_corpus(tmp_path), "gru", "task.transducer_weight=1")
    with pytest.raises(InputError, match="no transducer head"):
        task.compute_loss([0])


def test_both_heads_learn_a_clip_and_read_it_in_a_long_recording(tmp_path):
    example = EXAMPLES[0]
    corpus = write_manifest(tmp_path / "one.jsonl", [(example.audio, example.text)])
    schedule = ["training.epochs=150", "training.warm_up_steps=10", "training.learning_rate=1e-2"]
    recipe = read_recipe("stream-rnn", [*SMALL, *schedule, "training.validations_per_epoch=0.01"])
    recipe["augmentation"] = {}
    folder = train(recipe, [corpus], corpus, tmp_path / "model", "cpu")
    last = folder.history().query("split == 'valid'").groupby("metric").value.last()
    assert last["wer"] == last["transducer_wer"] == last["transducer_cer"] == 0

    model, clip = load_recogniser(folder.path, "cpu"), example.read()
    assert model.decoders == ("beam", "transducer", "greedy")
    greedy, transducer = (model.transcribe(clip, name) for name in ("greedy", "transducer"))
    assert greedy.text == transducer.text == as_spoken(example.text)
    for by_ctc, word in zip(greedy.words, transducer.words, strict=True):
        assert word.start == pytest.approx(by_ctc.start, abs=0.7)
        assert 0 < word.confidence <= 1

    late = Recording(np.concatenate([np.zeros(45 * SAMPLE_RATE, np.float32), clip.samples]))
    emissions = model.emit(late)
    words = model.decode(emissions, "transducer").words
    assert words
    assert emissions.cuts[-1] * model.hop <= words[0].start < words[-1].end <= late.duration
