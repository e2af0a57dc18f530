"""Lesson 7: errors and context."""

from dataclasses import replace
from functools import partial

import streamlit as st

from asrcore.errors import InputError
from asrcore.figures.lessons.errors import contest_figure, grid_figure
from asrcore.language.error_rates import ErrorCounts
from asrcore.language.normaliser import as_spoken
from asrcore.lessons import homophones
from asrcore.lessons.edit_grid import fill_grid
from asrcore.lessons.homophones import MOST_WEIGHT, Contest, Outcome
from asrcore.lessons.typed import MAX_LETTERS, read_text
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.stepper import stepped_slider
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.reference import ask_reference
from asrcore.ui.shared.text import plain, show_diff, word_diff

CLOSE_CALL = 1.0  # nats
EXAMPLES = {
    "Words": ("we walked down to the river today", "we walk down the river again today"),
    "Letters": ("recognise speech", "wreck a nice beach"),
}


def counting() -> None:
    left, middle, right = st.columns([1, 2, 2])
    with left:
        unit = controls.one_of("count", "Count", EXAMPLES, widget=controls.buttons)
    ask = partial(controls.text, scope=Scope(unit), max_chars=MAX_LETTERS)
    reference = ask("reference", "A reference", EXAMPLES[unit][0], widget=middle.text_input)
    hypothesis = ask("hypothesis", "A hypothesis", EXAMPLES[unit][1], widget=right.text_input)
    grid = fill_grid(reference, hypothesis, letters=unit == "Letters")
    n, rate = ErrorCounts.of(grid.edits), "CER" if unit == "Letters" else "WER"
    picture, notes = lesson.beside()
    with picture:
        chart(grid_figure(grid), "grid", least_width=70 + 16 * len(grid.hypothesis))
        show_diff(grid.edits)
    with notes:
        lesson.equations(
            r"d_{i,j} &= \min \begin{cases} d_{i-1,j-1} + e \\ d_{i-1,j} + 1 \\ d_{i,j-1} + 1"
            r"\end{cases}"
        )
        lesson.equations(
            rf"\text{{{rate}}} &= \frac{{S + D + I}}{{N}} \\[8pt]"
            rf"&= \frac{{{n.substitutions} + {n.deletions} + {n.insertions}}}"
            rf"{{{n.reference_length}}} = {100 * n.rate:.1f}\%",
        )
        st.markdown(
            "A cell holds the fewest edits that turn what was said, down to its row, into what "
            "was heard, up to its column. The three ways in are a match ($e = 0$) or "
            "substitution ($e = 1$), a deletion, and an insertion. The last cell is the number of "
            "errors, and the way back from it tells their kinds. Where several ways tie, one is "
            "drawn. The texts are normalised first, as in every score."
        )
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
        return f"Among these spellings **{plain(by_sound)}** leads at every weight."
    return (
        f"Among these spellings **{plain(contest.winner(weight))}** leads at λ = {weight:g}. "
        f"The language model prefers “{plain(by_language)}”, and “{plain(by_sound)}” loses its "
        f"lead at λ = {contest.first_crossing:.2f}."
    )


def against_the_decoder(winner: str, outcome: Outcome) -> str:
    """Say whether the decoder wrote the contest's winner, and if not, why."""
    if outcome.word == winner:
        return "The whole decoder writes it too."
    wrote = f"writes “{plain(outcome.word)}” there" if outcome.word else "has no word there"
    if abs(outcome.lead) < CLOSE_CALL:
        why = f"The two sentences are within {CLOSE_CALL:g} nat, and its search only estimates."
    elif outcome.lead > 0:
        why = f"It may change any word, and so beats the top line by {outcome.lead:.0f} nats."
    else:
        why = f"Its sentence is {-outcome.lead:.0f} nats worse: its search missed the better one."
    return f"**But the whole decoder {wrote}.** {why}"


def sounding_alike() -> None:
    name, window, emissions = lesson.choose_and_emit()
    model, clip, alphabet = models.network(name), window.clip, emissions.alphabet
    scorer = homophones.decoders_scorer(emissions, model.beam)
    reference = ask_reference(window)
    if reference.model:
        st.caption(f"This lesson uses {reference.source}")
    words = read_text(as_spoken(reference.text), alphabet).split()
    key = (models.version(name), "contests", *words)
    found = remember(clip, key, lambda: homophones.contests(scorer, words))
    if not found:
        raise InputError("no word here sounds like another: try “write the right answer”")
    picture, notes = lesson.beside()
    with picture:
        labels = {f"{' / '.join(c.words)} (word {c.place + 1})": c for c in found}
        first = max(labels, key=lambda label: labels[label].interest)
        contest = labels[
            controls.one_of("word", "Which word?", labels, first, scope=about_window(window))
        ]
        label = f"Language weight λ (usually {model.beam.language_weight:.2g})"
        weight = controls.number("weight", label, 0.0, MOST_WEIGHT, 0.0, 0.1, widget=stepped_slider)
        chart(contest_figure(contest, weight, MOST_WEIGHT), "contest")
    beam = replace(model.beam, language_weight=weight)
    hypothesis = models.transcript(name, clip, "beam", beam).text
    outcome = homophones.outcome(scorer, words, contest, weight, hypothesis.split())
    with notes:
        lesson.equations(
            r"\text{score} &= \ln P(\text{text} \mid \text{sound})",
            r"&\quad + \lambda \ln P(\text{text})",
        )
        agreement = against_the_decoder(contest.winner(weight), outcome)
        lesson.finding(f"{verdict(contest, weight)}\n\n{agreement}")
    st.markdown("The whole decoder at this weight:")
    word_diff(reference.text, hypothesis)
    st.markdown(
        "Each line in the picture is the reference with one spelling of this word. It is scored "
        "as the decoder scores, less the reference's own score. Its height at λ = 0 is the "
        "network's opinion, less a penalty if the word is unknown. Its slope is that of an n-gram "
        "model, which has counted in text which words follow which."
    )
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
