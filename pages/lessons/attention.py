"""The lesson on attention."""

from statistics import mean

import numpy as np
import pandas as pd
import streamlit as st

from asrcore.errors import InputError
from asrcore.figures.lessons import attention as figures
from asrcore.figures.lessons.transducer import likeliest_labels
from asrcore.language.error_rates import compare_texts
from asrcore.lessons.attention import BEST_HEADS, Attended
from asrcore.lessons.transducer import transducer_models
from asrcore.recognition.models import default_model, model_info
from asrcore.server.window import Window
from asrcore.sound.audio import Recording
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.aligners import attend, hear
from asrcore.ui.lessons.inputs import choose_noise
from asrcore.ui.lessons.stepper import stepped_slider
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.fetching import offer_encoder
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart, table
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.reference import Reference, ask_reference
from asrcore.ui.shared.text import WER_HELP, NothingToShow, big_text, plain

ALIGNING = "aligning"
HINT = "Cut the clip in mid-sentence, or add noise."
WAYS = {"greedy": "CTC", "transducer": "Transducer", "attention": "Attention"}


def attending_model() -> str:
    if "attention" not in models.recogniser(name := default_model()).decoders:
        offer_encoder()
        raise NothingToShow(
            "This lesson needs Whisper's weights: `asrcore download whisper-encoder`."
        )
    return name


def where_it_looks() -> None:
    name, window = attending_model(), lesson.choose_clip()
    if not (attended := attend(name, window.clip)):
        raise InputError("no English speech was heard: say a few words")
    picture, notes = lesson.beside()
    with notes:
        heads = {f"{layer + 1}.{head + 1}": [(layer, head)] for layer, head in attended.heads}
        heads = {ALIGNING: attended.aligning_heads()} | heads
        best = ", ".join(f"{layer + 1}.{head + 1}" for layer, head in sorted(heads[ALIGNING]))
        titles = {ALIGNING: f"The {BEST_HEADS} that follow the sound: {best}"}
        head = controls.one_of(
            "head", "Layer and head", heads, format_func=lambda head: titles.get(head, head)
        )
        lesson.equations(
            r"a_{u,t} &= \mathrm{softmax}_t\big(q_u \cdot k_t / \sqrt d\big)",
            r"c_u &= \textstyle\sum_t a_{u,t}\, v_t",
        )
        st.markdown(
            "Whisper's decoder writes a token at a time. From the text so far it makes a query "
            "$q$, weighs every frame by its key $k$, and reads their values $v$."
        )
    with picture:
        count, scope = len(attended.tokens), about_window(window)
        place = controls.number(
            "token", "Token", 1, max(count, 2), min(3, count), widget=stepped_slider, scope=scope
        )
        place, weights = min(place, count) - 1, attended.mean_of(heads[head])
        emissions = models.emissions(name, window.clip)
        player(window.clip, figures.looking(attended, weights, place, emissions, window.start))
    with notes:
        rivals, token = attended.rivals[place], attended.tokens[place]
        names = [rival.replace(" ", "␣") for rival in rivals]
        chances, taken = np.array(list(rivals.values())), list(rivals).index(token)
        st.markdown("**What it expected here**")
        chart(likeliest_labels(chances, names, taken), "tokens")
        peak = (weights[place].argmax() + 0.5) * attended.hop - attended.lead
        is_inside = 0 <= peak <= window.clip.duration
        where = (
            f"{window.start + peak:.2f} s" if is_inside else "the silence that pads a short clip"
        )
        lesson.finding(f"For “{plain(token)}” it looks hardest at {where}.")
    lesson.questions(
        {
            "What makes the band run from the top left to the bottom right?": (
                "Only training. CTC and the transducer cannot go back in time, but here any token "
                "may look anywhere. Try the heads of layer 1: most follow no diagonal at all."
            ),
            "A comma makes no sound. How can the decoder write one?": (
                "A token needs no frame of its own. The decoder is a language model that consults "
                "the sound, so it can also write “25” for “twenty-five”, or translate."
            ),
        }
    )


def describe(alone: Attended | None, guarded: Attended | None) -> str:
    """Say what the decoder did alone, beside what it does with the guard."""
    if not alone:
        return "Alone, the decoder stops at once and writes nothing."
    words = len(alone.text.split())
    if not alone.ended or alone.repeats > (guarded.repeats if guarded else 1):
        stop = "stops" if alone.ended else "has to be stopped"
        loop = f"writes a phrase {alone.repeats} times" if alone.repeats > 1 else "runs on"
        return f"Alone, the decoder {loop}, and {stop} after {words} words."
    if not guarded:
        return f"Alone, the decoder writes {words} words where the guard allows none."
    if differences := compare_texts(guarded.text, alone.text).words.errors:
        return f"Alone, it stops by itself. Words that differ: {differences}. {HINT}"
    return f"Here the decoder needs no guard. {HINT}"


def choose_end(window: Window) -> Recording:
    """Draw a slider that cuts the clip short, and return what is left."""
    clip, scope = window.clip, about_window(window)
    kept = controls.number("keep", "Keep the first", 10, 100, 100, 5, scope=scope, format="%d%%")
    if kept == 100:
        return clip
    end = max(len(clip.samples) * kept // 100, 1)
    return remember(clip, ("first", kept), lambda: Recording(clip.samples[:end], clip.name))


def guard_off() -> None:
    name, window = attending_model(), lesson.choose_clip()
    picture, notes = lesson.beside()
    with picture, st.grid(3, min_column_width=140):
        guard = controls.toggle("guard", "CTC's guard")
        sound = choose_noise(choose_end(window))
    with notes:
        lesson.equations(
            r"\text{score} &= \ln P_\text{attention}(\text{text})",
            r"&\quad + \lambda \ln P_\text{CTC}(\text{text} \dots)",
        )
        st.markdown(
            "Nothing tells the decoder how much of the sound it has used. Whisper learnt when to "
            "stop from clips that are padded to 30 s, and we leave that out to save time. The "
            "guard charges a text for each letter that CTC did not hear, or that is left over."
        )
        guarded, alone = attend(name, sound), attend(name, sound, guarded=False)
        lesson.finding(describe(alone, guarded))
    with picture:
        emissions = models.emissions(name, sound)
        if not (attended := guarded if guard else alone):
            st.info("It writes nothing.")
            player(sound, figures.three_ways(sound, window.start, emissions, None, None))
        else:
            with st.container(height=90 if attended.repeats > 1 else "content", border=False):
                big_text(attended.text if attended.ended else f"{attended.text}…")
            # A decoder that is lost cannot show which heads align, so the clean clip does.
            heads = (attend(name, window.clip) or attended).aligning_heads()
            weights = attended.mean_of(heads)
            player(sound, figures.looking(attended, weights, None, emissions, window.start))
    lesson.questions(
        {
            "Why can CTC never say its sentence twice?": (
                "Each step is used once, in order, and the text ends with the last step. A second "
                "telling would have no sound to stand on."
            ),
            "Turn the noise up until no speech is left. Where do the words come from?": (
                "From the decoder's own language model. It was trained to write subtitles, and "
                "goes on doing so. Its inventions are fluent, which makes them hard to spot."
            ),
        }
    )


def cost(name: str, decoder: str, sound: Recording, reference: Reference) -> dict[str, object]:
    """Return a row of the table: what one decoder gets wrong, computes and waits for."""
    transcript, seconds = models.timed_transcript(name, sound, decoder)
    said = reference.to_score(transcript)
    wait = mean([sound.duration - word.end for word in transcript.words] or [0])
    if model_info(name).streams and transcript.words:
        heard = hear(name, sound)
        wait = heard.delay + heard.hop
    return {
        "Way": WAYS[decoder],
        "Encoder": name,
        "WER": compare_texts(said, transcript.text).words.rate if said else None,
        "Time": seconds,
        "Delay": wait,
        "Transcript": transcript.text,
    }


def three_ways() -> None:
    name, window = attending_model(), lesson.choose_clip()
    streaming = next((n for n in transducer_models() if model_info(n).language == "en"), None)
    picture, notes = lesson.beside()
    with picture:
        sound = choose_noise(window.clip)
    with notes:
        lesson.equations(
            r"\text{CTC:}\ & P(\pi_t \mid f_t)",
            r"\text{transducer:}\ & P(\pi_i \mid f_t,\ y_1 \dots y_u)",
            r"\text{attention:}\ & P(y_{u+1} \mid f_1 \dots f_T,\ y_1 \dots y_u)",
        )
        st.markdown(
            "Each way knows more than the one before when it chooses. The two encoders differ "
            "greatly in size and training, so compare each way with CTC on its own encoder."
        )
        reference = ask_reference(window)
    with picture:
        emissions = models.emissions(streaming or name, sound)
        heard = hear(streaming, sound) if streaming and emissions.encoded else None
        player(
            sound, figures.three_ways(sound, window.start, emissions, heard, attend(name, sound))
        )
    systems = [(streaming, "greedy"), (streaming, "transducer")] if streaming else []
    systems += [(name, "greedy"), (name, "attention")]
    number = st.column_config.NumberColumn
    columns = {
        "WER": number(help=WER_HELP, format="percent", step=0.001),
        "Time": number(help="Of the encoder and the decoder, for this clip.", format="%.2f s"),
        "Delay": number(
            help="The sound that must follow a word before it can be written. An encoder that "
            "reads both ways waits for the end, so this is the mean over the words.",
            format="%.2f s",
        ),
    }
    rows = [cost(model, decoder, sound, reference) for model, decoder in systems]
    table(pd.DataFrame(rows), "three-ways-to-align", column_config=columns, placeholder="")
    missing = (
        "" if streaming else " No transducer is installed: `asrcore train stream-rnn` makes one."
    )
    st.caption(f"{reference.note}{missing}")
    lesson.questions(
        {
            "Which would you choose for live captions, and which for a podcast's transcript?": (
                "For captions, a transducer: it follows the stream and still knows what it has "
                "written. For a podcast, attention: the whole sound is there, and it punctuates. "
                "CTC is the simplest and fastest, and gives times; here it guards the attention."
            )
        }
    )


lesson.run_lesson(
    "attention",
    {"Where it looks": where_it_looks, "The guard": guard_off, "Three ways to align": three_ways},
)
