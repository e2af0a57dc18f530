"""The lessons in their order, for the navigation, the start page and the lessons themselves."""

from typing import NamedTuple

from asrcore.studies import works


class Lesson(NamedTuple):
    title: str
    icon: str
    lead: str
    citation: str = ""  # of the work that the lesson speaks of


# By the name of their files in pages/lessons/.
LESSONS = {
    "mfccs": Lesson(
        "1. From sound to MFCCs",
        "equalizer",
        "A network never hears a waveform. See what it is given instead, and hear what is lost.",
    ),
    "cells": Lesson(
        "2. Inside the cells",
        "memory",
        "Watch the gates of a trained network open and close, and see how far back it can learn.",
        works.PAPER,
    ),
    "directions": Lesson(
        "3. Why two directions",
        "sync_alt",
        "Cut off the end of a recording, and see which network changes its mind about the rest.",
    ),
    "ctc": Lesson(
        "4. CTC",
        "route",
        "How a network learns to spell without ever being told when each letter is said.",
    ),
    "viterbi": Lesson(
        "5. Viterbi",
        "conversion_path",
        "The likeliest path through all the frames, found without trying every path.",
        works.TALK,
    ),
    "prediction": Lesson(
        "6. Prediction finds words",
        "online_prediction",
        "Train a network to guess the next letter. Its mistakes show where the words begin.",
        works.TALK,
    ),
    "errors": Lesson(
        "7. Errors and context",
        "grid_on",
        "Count a recogniser's errors, and let the language settle what the sound cannot.",
    ),
    "layers": Lesson(
        "8. What the layers learn",
        "scatter_plot",
        "Follow the frames up through a network, and watch the phonemes draw apart.",
    ),
    "language": Lesson(
        "9. Language models",
        "menu_book",
        "See which word an n-gram expects next, then build one that changes the transcript.",
    ),
    "transducer": Lesson(
        "10. The transducer",
        "stairs",
        "A network that also reads what it has written, and can still follow a stream.",
        works.TALK,
    ),
    "attention": Lesson(
        "11. Attention",
        "center_focus_strong",
        "A decoder that may look anywhere in the sound, and what keeps it from losing its place.",
    ),
}
