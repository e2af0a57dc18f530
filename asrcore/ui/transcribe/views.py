"""The parts of the Transcribe page."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from html import escape
from itertools import groupby

import streamlit as st

from asrcore.errors import InputError
from asrcore.exports.transcripts import FORMATS, features_csv, posteriors_csv
from asrcore.figures.ctc_panels import DOUBTFUL
from asrcore.recognition.alignment.reference import AlignedText, align_text
from asrcore.recognition.decoders import DECODERS
from asrcore.recognition.models import model_info
from asrcore.recognition.results import Emissions, Transcript, Word
from asrcore.server.window import ScoredReference, Window
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.file_names import clip_name, file_stem
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import download
from asrcore.ui.shared.reference import ask_reference, ask_whole_reference, stand_in
from asrcore.ui.shared.text import error_rates, plain, word_diff

_FORMAT_NAMES = {"text": "Text", "textgrid": "TextGrid", "csv": "Words as CSV"}

# Returns the whole transcript. That is slow for a lecture, so it is called only if needed.
Transcribe = Callable[[], Transcript]


def window_emissions(name: str, window: Window) -> Emissions | None:
    """Return the emissions of the part on the screen, or None if the model is no CTC network."""
    of_recording = models.ctc_emissions(name, window.recording)
    if of_recording is None or window.is_whole:
        return of_recording
    return window.emissions(of_recording, models.emissions(name, window.clip))


def show_transcripts(transcripts: Mapping[str, Transcript], window: Window) -> None:
    """Show each decoder's words side by side, the best first."""
    for notice in dict.fromkeys(n for text in transcripts.values() for n in text.notices):
        st.warning(plain(f"{notice[0].upper()}{notice[1:]}."))
    most_words = max(len(window.words(transcript)) for transcript in transcripts.values())
    if not most_words:
        where = "" if window.is_whole else " in this part"
        st.info(f"No speech was heard{where}.", icon=":material/voice_over_off:")
        return
    size = "asr-long" if most_words > 20 else ""
    widths = [1.0] * len(transcripts)
    if len(transcripts) > 2:  # the best text stands out, and the network's own readings explain it
        widths[0] = 1.4
    for column, (decoder, transcript) in zip(
        st.columns(widths, border=True), transcripts.items(), strict=True
    ):
        title, note = DECODERS[decoder] if len(transcripts) > 1 else ("Transcript", "")
        words = " ".join(map(_marked, window.words(transcript))) or "<i>no words</i>"
        column.html(
            f'<p class="asr-label"><b>{title}</b> {note}</p>'
            f'<p class="asr-transcript {size}" data-decoder="{escape(decoder)}">{words}</p>'
        )


def _marked(word: Word) -> str:
    mark = ' class="asr-doubtful"' if word.confidence < DOUBTFUL else ""
    return f'<span{mark} title="{word.confidence:.0%} confident">{escape(word.word)}</span>'


def show_whole_transcript(transcribe: Transcribe, window: Window) -> None:
    """Offer a long recording's whole transcript, with a paragraph for each minute."""
    if window.is_whole:
        return
    section = controls.section("whole-transcript", "The whole transcript")
    if not section:
        return
    with section:
        paragraphs = []
        for minute, words in groupby(transcribe().words, lambda word: int(word.start // 60)):
            paragraphs.append(f"{minute}:00  " + " ".join(word.word for word in words))
        st.container(height=320, border=False).text("\n\n".join(paragraphs))


def show_run(name: str, seconds: float, window: Window, emissions: Emissions | None) -> None:
    """Say what the model read, where it ran and how fast."""
    ran = f"reads {emissions.features.name} and ran on {emissions.device}" if emissions else "ran"
    speed = window.recording.duration / seconds
    decimals = 1 if speed < 10 else 0
    sentences = [f"**{plain(name)}** {ran} in {seconds:.2f} s, {speed:.{decimals}f}× real time."]
    if emissions and not window.is_whole:
        sentences.append("The decoder is timed on this passage.")
    sentences.append(model_info(name).credit)
    sentences.append(f"Dotted words have a confidence below {DOUBTFUL:.0%}.")
    st.caption(" ".join(sentences))


def check_against_reference(
    name: str, transcribe: Transcribe, best: Transcript, emissions: Emissions | None, window: Window
) -> AlignedText | None:
    """Ask for the reference, show the errors, and return its forced alignment if there is one.

    `best` is the model's transcript of at least the part on the screen.
    """
    reference = ask_whole_reference()
    if not reference.strip():
        known = stand_in(window) if window.is_whole else ask_reference(window)
        reference, written_by = known
        if written_by == name or not reference.strip():
            return None
        st.caption(known.note)
    elif not window.is_whole:
        best = transcribe()
        score = partial(ScoredReference.of, reference, best)
        scored = remember(window.recording, (best, reference), score)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("These rates are of the whole recording. Below is the part on the screen.")
            error_rates(scored.wer, scored.cer)
        reference = scored.text_in(window)
    shown = replace(best, words=window.words(best))
    word_diff(reference, shown.text, shown.language)
    try:
        return align_text(emissions, reference) if emissions else None
    except InputError as error:
        st.caption(f"No forced alignment: {plain(error)}.")
        return None


def offer_downloads(
    model: str, transcribe: Transcribe, emissions: Emissions | None, window: Window
) -> None:
    audio = window.recording.name
    whole = file_stem(clip_name(window.recording), model)
    part = file_stem(clip_name(window.clip, window.start), model)

    def export(kind: str) -> str:
        best_only = replace(transcribe(), alternatives=())  # as `asrcore transcribe` gives it
        _, write = FORMATS[kind]
        return write(best_only, audio)

    with st.popover("Download", icon=":material/download:"):
        st.caption("The transcript of the whole recording")
        with st.container(horizontal=True, gap="xsmall"):
            for kind, (extension, _) in FORMATS.items():
                label = _FORMAT_NAMES.get(kind, kind.upper())
                download(label, partial(export, kind), f"{whole}-transcript.{extension}", kind)
        if emissions:
            st.caption("A row for each frame on the screen")
            with st.container(horizontal=True, gap="xsmall"):
                features = partial(features_csv, emissions.features, window.start)
                posteriors = partial(posteriors_csv, emissions, window.start)
                download("Features as CSV", features, f"{part}-features.csv")
                download("Posteriors as CSV", posteriors, f"{part}-posteriors.csv")
