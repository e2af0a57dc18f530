"""The app: `streamlit run app.py`, or `asrcore app`."""

from asrcore.ui.lessons.contents import LESSONS
from asrcore.ui.shared.frame import page, run_app

SECTIONS = {
    "": [page("guide/start", "Start here", "flag")],
    "Listen": [
        page("listen/transcribe", "Transcribe", "mic", default=True),
        page("listen/live", "Live", "sensors"),
        page("listen/compare", "Compare", "compare_arrows"),
        page("listen/network", "Network", "account_tree"),
    ],
    "Learn": [
        page("guide/lessons", "Lessons", "school"),
        # One entry stands for all the lessons, so that the sidebar fits a projector.
        *(page(f"lessons/{name}", it.title, it.icon, listed=False) for name, it in LESSONS.items()),
        page("delft/phonemes", "Phonemes", "graphic_eq"),
        page("delft/words", "Words", "spellcheck"),
    ],
    "Experiments": [
        page("experiments/leaderboard", "Leaderboard", "leaderboard"),
        page("experiments/training", "Training", "monitoring"),
        page("experiments/workbench", "Workbench", "construction"),
    ],
}

run_app(SECTIONS)
