"""Load in the background what the first visitor of each page would otherwise wait for."""

import gc
import time
from contextlib import suppress

from asrcore.errors import InputError

_FIRST_PAGE_SECONDS = 3  # the rest can wait while that is drawn


def warm_up(for_class: bool) -> None:
    from asrcore.language.lexicon import pronounce
    from asrcore.lessons.prediction import TALK_SENTENCE, USUAL_HIDDEN, experiment, read_words
    from asrcore.recognition.delft.predictor import GATED, PPRNN, load_predictor
    from asrcore.recognition.models import PAPER_MODELS, default_model
    from asrcore.ui.lessons.probing import fit_ahead
    from asrcore.ui.shared.models import recogniser

    with suppress(InputError):  # the page that needs it will say what is wrong
        recogniser(default_model())
        time.sleep(_FIRST_PAGE_SECONDS)
        for name in (*PAPER_MODELS, "recnet"):
            recogniser(name)
        for name in (PPRNN, GATED):
            load_predictor(name)
        pronounce("a")
        experiment(read_words(TALK_SENTENCE), USUAL_HIDDEN)
        fit_ahead(["bigru", "conv-rnn", default_model()])
        if for_class:
            _start_live_worker()
    gc.freeze()  # the models stay loaded, and searching them for garbage would halt every page


def _start_live_worker() -> None:
    from asrcore.recognition.live import LiveModels, one_direction_models
    from asrcore.server.live_worker import WORKER
    from asrcore.ui.shared.models import recogniser

    letters = recogniser(one_direction_models()[0])
    WORKER.start(LiveModels.of(letters, best=letters))
