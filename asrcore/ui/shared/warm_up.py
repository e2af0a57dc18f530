"""Load in the background what the first visitor of each page would otherwise wait for."""

import gc
import logging
import threading
import time
from contextlib import suppress

from asrcore.errors import InputError

_FIRST_PAGE_SECONDS = 3  # the rest can wait while that is drawn


def warm_up() -> None:
    from asrcore.language.lexicon import pronounce
    from asrcore.lessons.prediction import TALK_SENTENCE, USUAL_HIDDEN, experiment, read_words
    from asrcore.recognition.delft.predictor import GATED, PPRNN, load_predictor
    from asrcore.recognition.models import PAPER_MODELS, default_model
    from asrcore.ui.shared.models import recogniser

    # Streamlit warns of every thread that belongs to no visitor.
    log = logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context")
    own = threading.current_thread().name
    log.addFilter(lambda record: record.threadName != own)
    with suppress(InputError):  # the page that needs it will say what is wrong
        recogniser(default_model())
        time.sleep(_FIRST_PAGE_SECONDS)
        for name in (*PAPER_MODELS, "recnet"):
            recogniser(name)
        for name in (PPRNN, GATED):
            load_predictor(name)
        pronounce("a")
        experiment(read_words(TALK_SENTENCE), USUAL_HIDDEN)
    gc.freeze()  # all this stays for good, and searching it for garbage would halt every page
