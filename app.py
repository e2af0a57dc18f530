"""The app: `streamlit run app.py`, or `asrcore app`."""

from asrcore.ui.frame import page, run_app

SECTIONS = {
    "Start here": [
        page("listen/transcribe", "Transcribe", "mic", default=True),
    ],
    "Lessons": [],
    "The Delft chain": [],
    "Experiments": [],
}

run_app(SECTIONS)
