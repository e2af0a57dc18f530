"""The queue and the visits. Each piece of work waits for the test's word, so nothing is timed."""

from queue import Empty, SimpleQueue
from threading import Event, Thread

import pytest

from asrcore.errors import InputError
from asrcore.server import work_queue
from asrcore.server.visits import Visit, Visits
from asrcore.server.work_queue import WorkQueue, timed

PATIENCE = 60  # seconds; only a failing test waits this long


class Workshop:
    def __init__(self):
        self.queue = WorkQueue(short_turns=1)
        self.begun, self._may_end = SimpleQueue(), SimpleQueue()

    def submit(self, visit, name, pieces, task="Listening", subject="lecture"):
        def work(progress):
            for piece in range(1, pieces + 1):
                self.begun.put(f"{name}{piece}")
                self._may_end.get(timeout=PATIENCE)
                progress(piece / pieces)
            return name

        return visit.submit(task, subject, name, work)

    def next_piece(self):
        return self.begun.get(timeout=PATIENCE)

    def end_piece(self):
        self._may_end.put(None)

    def run(self, count):
        """End the running piece and name the next, `count` times."""
        names = []
        for _ in range(count):
            self.end_piece()
            names.append(self.next_piece())
        return " ".join(names)


class FakeSession:
    grace_seconds = 60
    connected, closed = True, False

    def is_connected(self):
        return self.connected

    def close(self):
        self.closed = True


@pytest.fixture
def shop():
    return Workshop()


@pytest.fixture
def visitors(shop):
    visits = [Visit(shop.queue) for _ in range(3)]
    yield visits
    for visit in visits:
        visit.end()
    shop.end_piece()


def test_visitors_take_turns_by_piece_and_are_told_their_place(shop, visitors):
    lecture = shop.submit(visitors[0], "a", 100)
    assert shop.next_piece() == "a1"
    assert shop.queue.status(lecture) == "Listening… 0%"
    talk, third = shop.submit(visitors[1], "b", 2), shop.submit(visitors[2], "c", 1)
    assert shop.queue.status(third) == "Listening: you are number 3 in the queue."
    assert shop.run(3) == "b1 c1 a2"
    assert "50%, taking turns with 2 other visitors" in shop.queue.status(talk)
    assert shop.run(3) == "b2 a3 a4"
    assert (talk.result(), third.result(), lecture.wait(0)) == ("b", "c", False)


def test_two_jobs_of_one_visitor_share_that_visitors_turns(shop, visitors):
    shop.submit(visitors[0], "a", 9)
    shop.next_piece()
    shop.submit(visitors[0], "s", 9, task="Scoring")
    shop.submit(visitors[1], "b", 9)
    assert shop.run(5) == "b1 s1 b2 a2 b3"


def test_asking_again_joins_the_job_and_other_settings_replace_it(shop, visitors):
    first = shop.submit(visitors[0], "a", 9)
    shop.next_piece()
    assert shop.submit(visitors[0], "a", 9) is first
    assert shop.run(1) == "a2"
    shop.submit(visitors[0], "b", 9)
    shop.submit(visitors[0], "c", 9)
    assert shop.run(3) == "c1 c2 c3"
    with pytest.raises(InputError, match="stopped"):
        first.result()


def test_a_replaced_recording_stops_only_the_work_on_it(shop, visitors):
    shop.submit(visitors[0], "a", 9)
    shop.next_piece()
    shop.submit(visitors[0], "s", 9, task="Scoring", subject="test set")
    visitors[0].drop_work_on("lecture")
    assert shop.run(3) == "s1 s2 s3"


def test_a_failure_reaches_its_visitor_and_frees_the_turn(shop, visitors):
    failing = visitors[0].submit("Listening", None, None, lambda progress: 1 / 0)
    shop.submit(visitors[1], "b", 1)
    assert shop.next_piece() == "b1"
    with pytest.raises(ZeroDivisionError):
        failing.result()


def test_short_work_never_waits_for_a_job_or_for_itself(shop, visitors):
    shop.submit(visitors[0], "a", 9)
    shop.next_piece()
    done = Event()

    def short_work():
        with shop.queue.short_turn(), shop.queue.short_turn():
            done.set()

    Thread(target=short_work, daemon=True).start()
    assert done.wait(PATIENCE)
    assert visitors[1].start("Reading", lambda: "read").result() == "read"


def test_work_pauses_while_its_visitor_is_away_and_ends_with_the_visit(shop, visitors):
    visits, session = Visits(), FakeSession()
    visits.add(visitors[0], session)
    job = shop.submit(visitors[0], "a", 9)
    shop.next_piece()
    shop.submit(visitors[1], "b", 9)

    session.connected = False
    assert visits.sweep(now=0) == 0
    assert shop.run(2) == "b1 b2"
    session.connected = True
    visits.sweep(now=50)
    assert shop.run(2) == "a2 b3"

    session.connected = False
    assert [visits.sweep(now) for now in (55, 114)] == [0, 0]
    assert not (session.closed or job.cancelled)
    assert [visits.sweep(now) for now in (115, 116)] == [1, 0]
    assert session.closed
    assert job.cancelled
    assert shop.run(2) == "b4 b5"
    with pytest.raises(Empty):
        shop.begun.get_nowait()


def test_the_time_of_a_job_leaves_out_its_waits(monkeypatch):
    clock = []
    monkeypatch.setattr(work_queue, "time", type("Clock", (), {"perf_counter": lambda: sum(clock)}))

    def work(progress):
        clock.append(2)
        progress(0.5)
        clock.append(3)

    assert timed(work, progress=lambda fraction: clock.append(100)) == (None, 5)
