"""Live for several speakers: the worker process, and the pace of their messages."""

import time
from base64 import b64encode

import numpy as np
import pytest
from conftest import EXAMPLES

from asrcore.errors import InputError
from asrcore.recognition.delft.smoother import load_smoother
from asrcore.recognition.live import Listener, LiveModels
from asrcore.recognition.models import load_recogniser
from asrcore.server import take as takes
from asrcore.server.live_worker import Worker
from asrcore.server.take import Message, Speakers, Take
from asrcore.sound.audio import SAMPLE_RATE, read_audio, to_pcm

MORNING, LETTERS = (
    read_audio(EXAMPLES / f"{name}.flac").samples for name in ("morning", "letters")
)


@pytest.fixture(scope="module")
def models():
    letters = load_recogniser("srnn")
    return LiveModels.of(letters, letters, load_recogniser("recnet"), load_smoother("elman-1"))


@pytest.fixture(scope="module")
def started():
    return Worker()


@pytest.fixture
def worker(started, models):
    started.start(models)
    while not started.first_pass(models):
        assert started._process.is_running
        time.sleep(0.05)
    return started


def test_streams_that_take_turns_in_the_worker_give_what_each_gives_alone(worker, models):
    pairs = [(Listener(models, worker.first_pass(models)), Listener(models)) for _ in range(2)]
    for number in range(8):
        for (remote, local), speech in zip(pairs, (MORNING, LETTERS), strict=True):
            chunk, last = np.array_split(speech, 8)[number], number == 7
            for got, wanted in zip(remote.feed(chunk, last), local.feed(chunk, last), strict=True):
                np.testing.assert_allclose(got, wanted, atol=1e-3)
            assert remote.draft == local.draft
    for remote, local in pairs:
        assert [line.draft for line in remote.lines] == [line.draft for line in local.lines] != []
        assert remote.lines[0].final.result().text == local.lines[0].final.result().text


def test_a_take_keeps_its_lines_if_the_worker_dies_and_the_next_goes_on(
    worker, models, monkeypatch
):
    def say(take, position):
        pcm = b64encode(to_pcm(np.pad(MORNING, (0, SAMPLE_RATE))).tobytes())
        sent = {"take": "a", "rate": SAMPLE_RATE, "settled": 0, "number": 1, "last": False}
        return take.answer(Message.read(sent | {"position": position, "pcm": pcm}))

    monkeypatch.setattr(takes, "WORKER", worker)
    take = Take("a", SAMPLE_RATE, models)
    position = say(take, 0)["received"]
    worker._process.popen.stdin.close()  # as when the server ends
    assert worker._process.popen.wait(60) == 0
    with pytest.raises(InputError, match="start again"):
        say(take, position)
    take.finish()
    assert take.transcript()
    assert say(Take("a", SAMPLE_RATE, models), 0)["lines"]


def test_more_speakers_are_asked_for_longer_messages():
    class Speaker:
        pass

    speakers, room = Speakers(), [Speaker() for _ in range(30)]
    paces = [speakers.pace(speaker, now=0) for speaker in room]
    assert (paces[0], paces[5], paces[-1]) == pytest.approx((0.05, 0.3, 0.4))
    assert speakers.pace(room[0], now=10) == 0.05
