"""Lesson 7: errors and context."""

from dataclasses import replace
from functools import partial

import streamlit as st

from asrcore.errors import InputError
from asrcore.figures.lessons.errors import contest_figure, grid_figure
from asrcore.language.error_rates import ErrorCounts
from asrcore.language.normaliser import as_spoken
from asrcore.lessons.edit_grid import fill_grid
from asrcore.lessons.homophones import Contest, contests
from asrcore.lessons.typed import MAX_LETTERS, read_text
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.reference import ask_reference
from asrcore.ui.shared.text import plain, show_diff, word_diff

MOST_WEIGHT = 3.0
EXAMPLES = {
    "Words": ("we walked down to the river today", "we walk down the river again today"),
    "Letters": ("recognise speech", "wreck a nice beach"),
}


def counting() -> None:
    left, middle, right = st.columns([1, 2, 2])
    with left:
        unit = controls.one_of("count", "Count", EXAMPLES, widget=controls.buttons)
    ask = partial(controls.text, scope=Scope(unit), max_chars=MAX_LETTERS)
    reference = ask("reference", "What was said", EXAMPLES[unit][0], widget=middle.text_input)
    hypothesis = ask("hypothesis", "What was heard", EXAMPLES[unit][1], widget=right.text_input)
    grid = fill_grid(reference, hypothesis, letters=unit == "Letters")
    n, rate = ErrorCounts.of(grid.edits), "CER" if unit == "Letters" else "WER"
    picture, notes = lesson.beside()
    with picture:
        chart(grid_figure(grid), "grid")
    with notes:
        lesson.equations(
            r"d_{i,j} &= \min \begin{cases} d_{i-1,j-1} + [\text{they differ}] \\"
            r"d_{i-1,j} + 1 \quad \text{deletion} \\ d_{i,j-1} + 1 \quad \text{insertion}"
            r"\end{cases}"
        )
        lesson.equations(
            rf"\text{{{rate}}} &= \frac{{S + D + I}}{{N}} \\[8pt]"
            rf"&= \frac{{{n.substitutions} + {n.deletions} + {n.insertions}}}"
            rf"{{{n.reference_length}}} = {100 * n.rate:.1f}\%",
        )
        st.markdown(
            "A cell holds the fewest edits that turn what was said, down to its row, into what "
            "was heard, up to its column. The last cell is the number of errors, and the way "
            "back from it tells their kinds. The texts are normalised first, as in every score."
        )
    show_diff(grid.edits)
    lesson.questions(
        {
            "Can the word error rate pass 100%?": (
                "Yes. It is divided by the words said, and insertions have no limit. “Recognise "
                "speech” heard as “wreck a nice beach” has four errors in two words: 200%."
            )
        }
    )


def verdict(contest: Contest, weight: float) -> str:
    by_sound, by_language = contest.winner(0), contest.words[int(contest.language.argmax())]
    if by_sound == by_language:
        return f"The network and the language model both prefer **{plain(by_sound)}**."
    return (
        f"The network prefers “{plain(by_sound)}”, and the language model “{plain(by_language)}”. "
        f"At λ = {weight:g}, **{plain(contest.winner(weight))}** wins. "
        f"The lead first changes at λ = {contest.first_crossing:.2f}."
    )


def sounding_alike() -> None:
    name, window, emissions = lesson.choose_and_emit()
    model, clip, alphabet = models.network(name), window.clip, emissions.alphabet
    reference = ask_reference(window)
    if reference.model:
        st.caption(f"This lesson uses {reference.source}")
    text = read_text(as_spoken(reference.text, alphabet.language), alphabet)
    key = (models.version(name), "contests", text)
    found = remember(clip, key, lambda: contests(emissions.log_probs, alphabet, text))
    if not found:
        raise InputError("no word here sounds like another: try “write the right answer”")
    picture, notes = lesson.beside()
    with picture:
        labels = {f"{' / '.join(c.words)} (word {c.place + 1})": c for c in found}
        first = max(labels, key=lambda label: labels[label].interest)
        chosen = controls.one_of(
            "word",
            "Which word?",
            labels,
            first,
            widget=st.pills,
            scope=about_window(window),
            required=True,
            wrap=True,
        )
        contest = labels[chosen]
        weight = controls.number("weight", "Language weight λ", 0.0, MOST_WEIGHT, 0.0, 0.05)
        chart(contest_figure(contest, weight, MOST_WEIGHT), "contest")
    with notes:
        lesson.equations(
            r"\text{score} &= \ln P(\text{text} \mid \text{sound})",
            r"&\quad + \lambda \ln P(\text{text})",
        )
        st.markdown(
            "Each line is the sentence with one spelling of this word, and the top line wins. "
            "Its height at λ = 0 is the network's opinion. Its slope is that of an n-gram model, "
            "which has counted in books which words follow which."
        )
        lesson.finding(verdict(contest, weight))
    st.markdown(f"The whole decoder at this weight (its own is {model.beam.language_weight:.2g}):")
    beam = replace(model.beam, language_weight=weight)
    word_diff(text, models.transcript(name, clip, "beam", beam).text)
    lesson.questions(
        {
            "The words sound the same. How can the network prefer one at all?": (
                "It learnt to spell from sentences, so it has picked up a little of the language "
                "itself. The n-gram has read far more text than the network has heard."
            ),
            "Why not make λ very large?": (
                "The decoder would write what is often said instead of what was said. Each word "
                "also costs probability, so it would begin to leave words out."
            ),
        }
    )


lesson.run_lesson(
    "errors", {"Count the errors": counting, "Words that sound alike": sounding_alike}
)
