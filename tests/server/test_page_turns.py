from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

from asrcore.server.page_turns import PageTurns


def build(turns, visitor, built):
    with turns.turn(visitor):
        built.append(visitor)


def test_visitors_wait_in_order_and_a_second_click_keeps_its_place():
    turns, built = PageTurns(at_once=1, seconds=600), []
    with ThreadPoolExecutor(3) as pool, ExitStack() as first:
        first.enter_context(turns.turn("a"))
        for ahead, visitor in enumerate("bcd", start=1):
            page = pool.submit(build, turns, visitor, built)
            while len(turns._runs) == ahead and not page.done():
                wait([page], timeout=0.01)
        build(turns, "a", built)
    assert built == ["a", "b", "c", "d"]


def test_a_page_that_never_ends_holds_nobody_up():
    turns, built = PageTurns(at_once=1, seconds=0.01), []
    with ThreadPoolExecutor(1) as pool, turns.turn("stuck"):
        pool.submit(build, turns, "next", built).result(timeout=30)
    assert built == ["next"]
