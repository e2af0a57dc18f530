"""Fill in a document's tables, so that no measured figure is typed by hand.

A document asks for one with a pair of lines: `<!-- scores: NAME -->` and `<!-- /scores -->`.
"""

import re
from collections.abc import Callable
from functools import partial

from asrcore.evaluation import leaderboard
from manual import delft_tables, score_tables, speed_tables
from manual.markdown import markdown

BLOCK = re.compile(r"<!-- scores: ([\w-]+) -->\n.*?<!-- /scores -->", re.DOTALL)
TABLES: dict[str, Callable[[], str]] = {
    "headline": score_tables.headline,
    "test-clean": partial(score_tables.ranking, leaderboard.TEST_CLEAN),
    "common-voice": partial(score_tables.ranking, leaderboard.COMMON_VOICE),
    "steps": lambda: markdown(leaderboard.steps()),
    "paper": score_tables.paper,
    "recipes": score_tables.recipes,
    "robustness": score_tables.robustness,
    "speed": speed_tables.recognisers,
    "speed-summary": speed_tables.summary,
    "speed-commands": speed_tables.commands,
    "speed-uploads": partial(speed_tables.pages, "upload"),
    "speed-switches": partial(speed_tables.pages, "first visit", "switch"),
    "speed-controls": partial(speed_tables.pages, "slider", "tab"),
    "speed-class": speed_tables.classroom,
    "live-delay": speed_tables.live_delay,
    "recnet": partial(delft_tables.stages, "recnet"),
    "recnet-tdnn": partial(delft_tables.stages, "recnet-tdnn"),
    "hmm-states": partial(delft_tables.hmm_states, "recnet"),
    "elman-sweep": delft_tables.elman_sweep,
    "parsing": partial(delft_tables.words, "parsing"),
    "correction": partial(delft_tables.words, "correction"),
    "detection": partial(delft_tables.words, "detection"),
}


def fill(document: str) -> str:
    def block(match: re.Match[str]) -> str:
        table = TABLES[match[1]]() or "Not measured yet."
        return f"<!-- scores: {match[1]} -->\n{table}\n<!-- /scores -->"

    return BLOCK.sub(block, document)
