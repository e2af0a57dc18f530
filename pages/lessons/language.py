"""The lesson on language models."""

from dataclasses import replace

import streamlit as st

from asrcore.errors import InputError
from asrcore.figures import ctc_panels
from asrcore.figures.lessons import ngrams as figures
from asrcore.figures.timeline import time_axis
from asrcore.language.alphabet import ENGLISH
from asrcore.lessons import ngrams
from asrcore.lessons.typed import read_text
from asrcore.recognition.results import Transcript
from asrcore.recognition.word_search.language_model import language_model
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.inputs import ask_any_text, choose_noise
from asrcore.ui.lessons.stepper import stepped_slider
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.reference import ask_reference
from asrcore.ui.shared.text import plain, titled_diff

WORDS_LISTED, WORDS_DRAWN = 8, 10
RECIPE = (
    "Put the butter in a small pan, and stir in the flour. Add the milk a little at a time. "
    "Bring it to the boil, and stir until the sauce is thick. Beat the eggs with the sugar. "
    "Pour the sauce over the leeks, and bake them in a hot oven for half an hour."
)


def back_off(found: ngrams.Estimate) -> str:
    """Return the lookups as a table in Markdown, which ends with their product."""
    rows = ["|Looked up|Factor|", "|-|-:|"]
    for lookup in found.lookups:
        outcome = "stored" if lookup.is_stored else "no, so α"
        words = plain(" ".join([*lookup.context, found.word]))
        rows.append(f"|*{words}*: {outcome}|{lookup.factor:.2g}|")
    if not found.is_known:
        rows.append(f"|It was found only as “unknown”, so it is spelled|{found.spelling:.2g}|")
    return "\n".join([*rows, f"|**Probability**|**{found.probability:.2g}**|"])


def next_word() -> None:
    window, model = lesson.choose_clip(), language_model()
    words = ask_any_text(window).split()
    if not words:
        raise InputError("there are no words: say or type a few")
    picture, notes = lesson.beside()
    with picture:
        left, right = st.columns([2, 1], gap="medium")
        with left:
            last, scope = len(words) + 1, about_window(window)
            place = controls.number(
                "word", "Word", 1, last, min(3, last), widget=stepped_slider, scope=scope
            )
            place -= 1
        with right:
            lengths = range(model.ngram.order)
            length = controls.one_of(
                "context", "Words of context", lengths, lengths[-1], widget=controls.buttons
            )
        found = ngrams.estimates(model, words, length)
        context, came = ngrams.context_of(words, place, length), found[place]
        left, right = st.columns(2)
        with left:
            st.markdown(f"**After “{plain(' '.join(context))}”**" if context else "**Anywhere**")
            expected = ngrams.likeliest(model, context, WORDS_LISTED)
            chart(figures.next_words(expected, came), "next-words")
        with right:
            st.markdown("**Along the text**")
            first = place // WORDS_DRAWN * WORDS_DRAWN
            chart(figures.surprises(found[first : first + WORDS_DRAWN], place - first), "surprise")
    with notes:
        lesson.equations(
            r"P(w \mid u\,v) &= \begin{cases} p(w \mid u\,v) \ \text{ if stored} \\"
            r"\alpha(u\,v)\, P(w \mid v) \end{cases}",
            r"\text{perplexity} &= 2^{-\frac1N \sum \log_2 P}",
        )
        st.markdown(back_off(came))
        alone = ngrams.perplexity(ngrams.estimates(model, words, 0))
        against = f", against {alone:,.0f} with no context" if length else ""
        lesson.finding(
            f"The perplexity of this text is **{ngrams.perplexity(found):,.0f}**{against}. The "
            "model is as unsure as if it drew each word from that many equally likely ones."
        )
    lesson.questions(
        {
            "Why not give probability 0 to three words that the model never saw together?": (
                "Most of what anyone says is new, and a 0 would forbid it however clearly it was "
                "spoken. So each stored n-gram gives up a little of its count. The weight α shares "
                "that out among the other words, as the shorter context suggests."
            ),
            "“Francisco” is a common word. Why should it be unlikely after a back-off?": (
                "It follows almost nothing but “San”, and that bigram is stored. So Kneser and Ney "
                "count, for the shorter n-grams, how many different words came before. Those are "
                "the counts that you see here with less context."
            ),
        }
    )


def build_one() -> None:
    name, window, emissions = lesson.choose_and_emit()
    model = models.network(name)
    if emissions.alphabet.language != ENGLISH:
        raise InputError("this part needs an English model")
    left, right = lesson.beside()
    pasted = controls.text(
        "pasted",
        "Text to learn from",
        RECIPE,
        widget=left.text_area,
        max_chars=ngrams.MAX_PASTED,
        height=100,
    )
    with right:
        cheats = controls.toggle("cheat", "Also learn from the reference")
        sound = choose_noise(window.clip)
    picture, notes = lesson.beside()
    with notes:
        lesson.equations(
            r"\text{score} &= \ln P(\text{text} \mid \text{sound})",
            r"&\quad + \lambda \ln P(\text{text})",
        )
        st.markdown(
            "Paste a text on the subject of your recording. Its n-grams are counted as "
            "`asrcore lm` counts them, and everyday English words fill the gaps."
        )
        reference = ask_reference(window)
        if reference.model:
            st.caption(reference.note)
    with picture:
        words = read_text(reference.text).split()
        if not words:
            raise InputError("there are no words: say a few")
        text = f"{pasted}\n\n{reference.text}" if cheats else pasted
        shipped, noisy = language_model(), models.emissions(name, sound)
        length = shipped.ngram.order - 1

        def decode_with_own() -> tuple[Transcript, float]:
            own = ngrams.from_pasted(text, shipped.ngram.order)
            transcript = model.decode(noisy, "beam", replace(model.beam, language_model=own))
            return transcript, ngrams.perplexity(ngrams.estimates(own, words, length))

        with_own = remember(sound, (models.version(name), "own n-gram", text), decode_with_own)
        usual = ngrams.perplexity(ngrams.estimates(shipped, words, length))
        results = {
            f"Yours, from {len(text.split()):,} words": with_own,
            "The shipped one": (models.transcript(name, sound, "beam"), usual),
        }
        rows = [ctc_panels.words(text.words, title) for title, (text, _) in results.items()]
        player(sound, time_axis(rows, sound.duration, window.start))
        for title, (hypothesis, perplexity) in results.items():
            titled_diff(
                f"**{title}.** Perplexity {perplexity:,.0f},", reference.text, hypothesis.text
            )
    lesson.questions(
        {
            "Learning from the reference lowers the errors. Why is that no progress?": (
                "The model now knows this one answer, and is no better at the next sentence. It "
                "happens by accident too, as when a test set is read from books that are in the "
                "language model's text. Test sentences must be kept out of it."
            ),
            "Add noise. Why do words from the pasted text creep in?": (
                "The network's posteriors flatten, so the first term tells the texts apart less "
                "and less. The second term is as sure as ever, and takes over."
            ),
        }
    )


lesson.run_lesson("language", {"The next word": next_word, "Build your own": build_one})
