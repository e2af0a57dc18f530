"""The lesson on the transducer."""

from typing import NamedTuple

import streamlit as st

from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.figures.lessons import transducer as figures
from asrcore.language.dictionary import is_known
from asrcore.lessons import transducer
from asrcore.lessons.ctc_paths import torch_losses
from asrcore.recognition.delft.predictor import PPRNN, load_predictor
from asrcore.server.window import Window
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.aligners import hear, transducer_network
from asrcore.ui.lessons.inputs import ask_any_text, choose_noise
from asrcore.ui.lessons.stepper import choose_step, stepped_slider
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart, wide_chart
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.reference import known_reference
from asrcore.ui.shared.text import NothingToShow, plain, titled_diff

JOINER = r"P(k \mid t, u) &= \mathrm{softmax}\big(W \tanh(f_t + g_u)\big)"
LETTERS_DRAWN, LETTERS_QUOTED = 44, 14


class Chosen(NamedTuple):
    name: str
    window: Window


def choose() -> Chosen:
    if not (names := transducer.transducer_models()):
        raise NothingToShow("This lesson needs a transducer: `asrcore train stream-rnn` makes one.")
    left, right = lesson.beside()
    with left:
        window = lesson.choose_clip()
    with right:
        name = models.choose_model(names, scope=Scope("transducer"), label_visibility="collapsed")
    return Chosen(name, window)


def ask_letters(name: str, window: Window) -> tuple[str, list[int]]:
    alphabet = models.network(name).alphabet
    if not (text := ask_any_text(window, alphabet)):
        raise InputError("there are no words: say or type a few")
    return text, alphabet.encode(text)


def quoted(text: str) -> str:
    """Return the end of a text, with its spaces made visible."""
    tail = text[-LETTERS_QUOTED:].replace(" ", "␣")
    return f"“{'…' * (len(text) > LETTERS_QUOTED)}{tail}”" if text else "nothing"


def the_grid() -> None:
    name, window = choose()
    clip, head = window.clip, transducer_network(name).network.transducer
    heard, emissions = hear(name, clip), models.emissions(name, clip)
    text, labels = ask_letters(name, window)
    key = (models.version(name), "transducer's grid", text)
    grid = remember(clip, key, lambda: transducer.fill_grid(head, heard, labels))
    maps = {"Forward α": grid.alpha, "Through, γ": grid.gamma}
    picture, notes = lesson.beside()
    with notes:
        shown = controls.one_of("show", "Show", maps, "Through, γ", widget=controls.buttons)
        lesson.equations(
            r"\alpha(t, u) &= \alpha(t{-}1, u)\, P(\_ \mid t{-}1, u)",
            r"&+ \alpha(t, u{-}1)\, P(y_u \mid t, u{-}1)",
            r"P(\text{text}) &= \alpha(T, U)\, P(\_ \mid T, U)",
        )
        st.markdown(
            "A blank moves right, to the next step $t$. A letter moves down, and takes no time. "
            "α sums the ways to reach a point, and γ is the share of all that passes through it."
        )
        ours, theirs = st.columns(2)
        ours.metric("−ln P, from the grid", f"{grid.loss:.3f}")
        theirs.metric("torchaudio's loss", f"{grid.torchaudio_loss:.3f}")
        (ctc,) = torch_losses(emissions.log_probs, [labels])
        lesson.finding(
            f"The CTC head on the same encoder has a loss of {ctc:.3f} for this text."
            if ctc < float("inf")
            else "CTC has no path for this text: it needs a step for every letter."
        )
    with picture:
        player(clip, figures.grid(maps[shown], shown, text, heard, emissions, window.start))
    lesson.questions(
        {
            "Why does this grid have no rows for blanks, as CTC's lattice has?": (
                "CTC needs them to tell a held letter from a repeated one. Here each letter is "
                "written exactly once, so “ll” is just two moves down."
            ),
            "Type far more letters than were said. Which head still has a path?": (
                "The transducer: it may write many letters in one step. CTC has one symbol for "
                "each step, so a text that is longer than the sound has probability 0."
            ),
        }
    )


def step_by_step() -> None:
    name, window = choose()
    heard, emissions = hear(name, window.clip), models.emissions(name, window.clip)
    letters = "".join(emissions.labels[label] for label in heard.labels)
    picture, notes = lesson.beside()
    with picture:
        middle = heard.written[len(letters) // 2].step if letters else 0
        step = choose_step("step", "Step", window, len(heard.encoded), middle, heard.hop)
        made = transducer.decisions(transducer_network(name).network.transducer, heard, step)
        grid = st.grid(2, min_column_width=250)
        for number, (count, chances, label) in enumerate(made):
            with grid.container(gap=None):
                st.markdown(f"After {plain(quoted(letters[:count]))}")
                figure = figures.likeliest_labels(chances, emissions.labels, label)
                chart(figure, f"choice-{number + 1}")
        chart(figures.step_in_clip(heard, emissions, step, window.start), "letters")
    with notes:
        lesson.equations(JOINER, r"g_u &= \mathrm{LSTM}(y_1 \dots y_u)")
        st.markdown(
            "$f_t$ is the encoder's output, and $g_u$ the prediction network's. Greedy decoding "
            "takes the likeliest label. A letter changes $g$, and the same $f_t$ is asked again. "
            f"A blank ends the step. The encoder answers {1000 * heard.delay:.0f} ms after a sound."
        )
        added = letters[made[0].written : made[-1].written]
        lesson.finding(f"In this step it writes {plain(quoted(added))}, and takes the blank.")
    lesson.questions(
        {
            "The sound is the same for every choice in a step. Why do the bars differ?": (
                "The prediction network has read the letter that was just written, so the joiner "
                "knows that it is done. CTC cannot know that, and merges repeats afterwards."
            )
        }
    )


def before_it_hears() -> None:
    name, window = choose()
    model = transducer_network(name)
    text, labels = ask_letters(name, window)
    chances = transducer.expectations(model.network.transducer, labels)
    readers = {"Prediction network": transducer.letter_surprise(chances, text, labels)}
    picture, notes = lesson.beside()
    with picture:
        last, scope = max(len(text) - 1, 1), about_window(window)
        read = controls.number(
            "read", "Letters read", 0, last, min(6, last), widget=stepped_slider, scope=scope
        )
        read = min(read, len(text) - 1)
        st.markdown(f"With no sound, after {plain(quoted(text[:read]))}, it expects:")
        names = model.alphabet.labels
        chart(figures.likeliest_labels(chances[read], names, labels[read]), "expected")
        opening = text if len(text) <= LETTERS_DRAWN else text[:LETTERS_DRAWN].rsplit(" ", 1)[0]
        drawn = {
            "Prediction network": transducer.letter_surprise(
                chances, opening, labels[: len(opening)]
            )
        }
        if model.alphabet.language == "en":
            pprnn = load_predictor(PPRNN)
            readers["The PPRNN"] = transducer.phoneme_surprise(pprnn, text)
            drawn["The PPRNN"] = transducer.phoneme_surprise(pprnn, opening)
        wide_chart(figures.surprises(drawn), "surprise")
    with notes:
        lesson.equations(r"P(k \mid u) &= \mathrm{softmax}(W \tanh g_u)")
        st.markdown(
            "Leave out the sound, and the transducer is a language model of letters. The talk's "
            "PPRNN is the same kind of network, over phonemes. Orange bars begin a word."
        )
        lesson.finding(
            "  \n".join(
                f"**{title}**: {each.at_starts:.1f} bits at word starts, {each.inside:.1f} after."
                for title, each in readers.items()
            )
        )
    lesson.questions(
        {
            "Both networks predict the next symbol. Why can the transducer do more with that?": (
                "The PPRNN reads phonemes that are already decided, and must guess which are wrong "
                "without hearing them. The transducer's prediction meets the sound before each "
                "choice, and the two are trained together, so each learns when to give way."
            )
        }
    )


def against_ctc() -> None:
    name, window = choose()
    picture, notes = lesson.beside()
    with picture:
        sound = choose_noise(window.clip)
    with notes:
        lesson.equations(
            r"\text{CTC:}\ & \textstyle\prod_t P(\pi_t \mid f_t)",
            r"\text{transducer:}\ & \textstyle\prod_i P(\pi_i \mid f_t,\ y_1 \dots y_u)",
        )
        st.markdown(
            "That is the probability of one path π. Both heads read the same encoder, and both are "
            "decoded greedily here, with no n-gram."
        )
    heard, emissions = hear(name, sound), models.emissions(name, sound)
    hypotheses = {
        "CTC": greedy_text(emissions.log_probs, emissions.alphabet),
        "Transducer": emissions.alphabet.decode(heard.labels),
    }
    reference = known_reference(window)
    with picture:
        player(sound, figures.both_heads(heard, emissions, window.start))
        for title, hypothesis in hypotheses.items():
            titled_diff(f"**{title}.**", reference.text, hypothesis, emissions.alphabet.language)
        st.caption(reference.note)
    if emissions.alphabet.language == "en":
        ctc, other = (sum(not is_known(w) for w in text.split()) for text in hypotheses.values())
        with notes:
            lesson.finding(f"Words in no dictionary: {ctc} from CTC, {other} from the transducer.")
    lesson.questions(
        {
            "A word could be “site” or “sight”. How can CTC write “sigte”?": (
                "It chooses each step's letter without regard to the others, so it can mix two "
                "good spellings into a bad one. After “sig”, a transducer expects “h”."
            ),
            "Add noise. Do the two go wrong in the same way?": (
                "Usually CTC's words fall apart into letters, while the transducer writes real "
                "words that are wrong, or leaves them out. Such errors are harder to notice."
            ),
        }
    )


lesson.run_lesson(
    "transducer",
    {
        "The grid": the_grid,
        "Step by step": step_by_step,
        "Before it hears": before_it_hears,
        "Against CTC": against_ctc,
    },
)
