"""The memory budget, and the results that are kept within it."""

import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import numpy as np
import pytest

from asrcore.errors import InputError
from asrcore.server import uploads
from asrcore.server.budget import SETTING, Budget, NoRoomError, total_bytes
from asrcore.server.result_cache import ResultCache
from asrcore.server.uploads import Upload, read_recording
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio, wav_bytes

MINUTE = 60 * SAMPLE_RATE * 4  # bytes


def silence(seconds):
    return Recording(np.zeros(round(seconds * SAMPLE_RATE), np.float32))


def test_a_recording_past_the_budget_is_refused_by_name_until_another_has_gone():
    budget, file = Budget(8 * MINUTE), wav_bytes(silence(180).samples)
    held = [read_recording(file, "talk.wav", budget) for _ in range(2)]
    assert [recording.duration for recording in held] == [180, 180]
    with pytest.raises(NoRoomError, match=r"third\.wav: .* no room .*--memory"):
        read_recording(file, "third.wav", budget)
    held.pop()
    assert read_recording(file, "third.wav", budget).duration == 180


def test_a_read_that_reserves_more_than_it_keeps_turns_nobody_away(monkeypatch):
    budget, file = Budget(8 * MINUTE), wav_bytes(silence(180).samples)
    first_has_all_the_room, second_is_waiting = Event(), Event()

    def read(content, name, longest_seconds):
        if name == "first" and longest_seconds > 180:
            first_has_all_the_room.set()
            assert second_is_waiting.wait(60)
        return read_audio(content, name, longest_seconds)

    class WatchedEvent(Event):
        def wait(self):
            second_is_waiting.set()
            return super().wait(60)

    monkeypatch.setattr(uploads, "read_audio", read)
    monkeypatch.setattr(uploads, "Event", WatchedEvent)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(read_recording, file, "first", budget)
        assert first_has_all_the_room.wait(60)
        assert read_recording(file, "second", budget).duration == first.result().duration == 180


def test_lectures_leave_room_for_short_clips():
    budget, lecture = Budget(100 * MINUTE), Upload("lecture", b"")
    with pytest.raises(NoRoomError):
        budget.admit(lecture, 95 * MINUTE, "lecture")
    budget.admit(lecture, 90 * MINUTE, "lecture")
    assert read_recording(wav_bytes(silence(20).samples), "clip", budget).duration == 20


def test_room_that_is_reserved_or_held_elsewhere_is_not_granted_again():
    budget = Budget(100)
    budget.held_elsewhere = lambda: 10
    with budget.reserve(60) as first, budget.reserve(60) as second:
        assert (first, second) == (60, 30)
    with budget.reserve(200) as granted:
        assert granted == 90


def test_garbage_in_a_cycle_turns_nobody_away():
    budget, cycle = Budget(100), [Upload("old", b"")]
    budget.admit(cycle[0], 100, "old")
    cycle.append(cycle)
    del cycle
    budget.admit(Upload("new", b""), 100, "new")


@pytest.mark.parametrize("setting", ["0", "-1", "nan", "2GB"])
def test_a_senseless_budget_is_refused(monkeypatch, setting):
    monkeypatch.setenv(SETTING, setting)
    with pytest.raises(InputError, match="gigabytes"):
        total_bytes()


def test_results_are_computed_once_and_never_shared_between_recordings():
    cache, mine, together, calls = ResultCache(10**6), silence(1), Barrier(4), []

    def compute():
        calls.append(None)
        return "mine"

    def ask(_):
        together.wait()
        return cache.compute_once(mine, "key", compute)

    with ThreadPoolExecutor(4) as pool:
        assert (list(pool.map(ask, range(4))), len(calls)) == (["mine"] * 4, 1)
    assert cache.compute_once(silence(1), "key", lambda: "yours") == "yours"


def test_the_least_recently_used_result_goes_when_the_cache_is_full():
    cache, clip = ResultCache(2_500_000), silence(1)
    for key in ("old", "used", "old", "new"):
        cache.compute_once(clip, key, lambda: Recording(np.zeros(250_000, np.float32)))
    assert cache.get(clip, "old", lambda: None) is not None
    assert cache.get(clip, "used", lambda: None) is None


def test_results_go_with_their_recording_and_so_do_those_of_its_windows():
    cache, lecture = ResultCache(10**6), silence(1)
    window = cache.put(lecture, "window", silence(0.1))
    result = weakref.ref(cache.put(window, "emissions", np.zeros(9)))
    del lecture, window
    assert result() is None


def test_a_failure_is_not_remembered():
    cache, clip = ResultCache(10**6), silence(1)
    with pytest.raises(ZeroDivisionError):
        cache.compute_once(clip, "key", lambda: 1 / 0)
    assert cache.compute_once(clip, "key", lambda: 1) == 1


def test_emissions_that_fill_the_cache_stay_until_another_recording_needs_the_room():
    cache, lecture, other = ResultCache(10**6), silence(1), silence(1)
    cache.put(lecture, "emissions", np.zeros(10**6))
    cache.put(lecture, "words", "hello")
    assert cache.get(lecture, "emissions", lambda: None) is not None
    cache.put(other, "words", "hello")
    assert cache.get(lecture, "emissions", lambda: None) is None
