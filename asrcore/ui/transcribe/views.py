"""The parts of the Transcribe page."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from itertools import groupby

import streamlit as st

from asrcore.errors import InputError
from asrcore.exports.transcripts import FORMATS, features_csv, posteriors_csv
from asrcore.figures.ctc_panels import DOUBTFUL
from asrcore.language.error_rates import compare_texts
from asrcore.recognition.alignment.reference import AlignedText, align_text, time_reference
from asrcore.recognition.models import model_info
from asrcore.recognition.results import Alternative, Emissions, Transcript, Word
from asrcore.sound.audio import Recording
from asrcore.ui.shared import models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import download
from asrcore.ui.shared.recording import reference_input
from asrcore.ui.shared.text import error_rates, plain, word_diff

_DECODERS = {
    "beam": ("Beam search", "with a lexicon and a language model"),
    "greedy": ("Greedy", "the network alone, letter by letter"),
}
_FORMAT_NAMES = {"text": "Text", "textgrid": "TextGrid", "csv": "Words as CSV"}

# Gives the whole transcript. That takes a while for a lecture, so it is asked for only if needed.
Transcribe = Callable[[], Transcript]


@dataclass(frozen=True)
class Window:
    """The part of a recording that is on the screen."""

    recording: Recording
    clip: Recording
    start: float

    @property
    def is_whole(self) -> bool:
        return self.clip is self.recording

    @property
    def part(self) -> tuple[float, float] | None:
        return None if self.is_whole else (self.start, self.start + self.clip.duration)

    def holds(self, time: float) -> bool:
        return self.is_whole or self.start <= time < self.start + self.clip.duration

    def emissions(self, name: str) -> Emissions | None:
        """The posteriors that were really decoded. A long pass keeps no features: redo those."""
        whole = models.ctc_emissions(name, self.recording)
        if whole is None or self.is_whole:
            return whole
        part, first = models.emissions(name, self.clip), round(self.start / whole.hop)
        return replace(part, log_probs=whole.log_probs[first : first + len(part.log_probs)])

    def words(self, transcript: Transcript) -> tuple[Word, ...]:
        return tuple(word for word in transcript.words if self.holds(word.start))

    def readings(self, transcript: Transcript) -> list[Alternative]:
        """Of the passages with a word on the screen. One that shares only a pause is left out."""
        middles = [(word.start + word.end) / 2 for word in self.words(transcript)]
        return [a for a in transcript.alternatives if any(a.start <= t < a.end for t in middles)]


def show_transcripts(transcripts: Mapping[str, Transcript], window: Window) -> None:
    """Each decoder's words side by side, the best first."""
    if not any(map(window.words, transcripts.values())):
        where = "" if window.is_whole else " in this part"
        st.info(f"No speech was heard{where}.", icon=":material/voice_over_off:")
        return
    size = "asr-long" if any(len(window.words(t)) > 20 for t in transcripts.values()) else ""
    for column, (decoder, transcript) in zip(
        st.columns(len(transcripts), border=True), transcripts.items(), strict=True
    ):
        title, note = _DECODERS.get(decoder, ("Transcript", ""))
        words = " ".join(map(_marked, window.words(transcript))) or "<i>no words</i>"
        column.html(
            f'<p class="asr-label"><b>{title}</b> {note}</p>'
            f'<p class="asr-transcript {size}" data-decoder="{escape(decoder)}">{words}</p>'
        )


def _marked(word: Word) -> str:
    mark = ' class="asr-doubtful"' if word.confidence < DOUBTFUL else ""
    return f'<span{mark} title="{word.confidence:.0%} confident">{escape(word.word)}</span>'


def show_whole_transcript(transcribe: Transcribe, window: Window) -> None:
    if not window.is_whole:
        whole = st.expander("The whole transcript", key="whole-transcript", on_change="rerun")
        if whole.open:
            minutes = groupby(transcribe().words, lambda word: int(word.start // 60))
            lines = (f"{minute}:00  {' '.join(w.word for w in words)}" for minute, words in minutes)
            whole.container(height=320, border=False).text("\n\n".join(lines))


def show_run(name: str, seconds: float, window: Window, emissions: Emissions | None) -> None:
    reads = f"reads {emissions.features.name} and ran on {emissions.device}" if emissions else "ran"
    speed = window.recording.duration / seconds
    lazily = "The beam search is timed on this passage. " * bool(emissions and window.part)
    st.caption(
        f"**{plain(name)}** {reads} in {seconds:.2f} s, {speed:.{int(speed < 10)}f}× real time. "
        f"{lazily}{model_info(name).credit} "
        f"Dotted words have a confidence below {DOUBTFUL:.0%}."
    )


def check_against_reference(
    transcribe: Transcribe, emissions: Emissions | None, window: Window
) -> AlignedText | None:
    """Ask what was said, show the errors, and align it with the posteriors if that can be done."""
    reference = reference_input()
    if not reference.strip():
        return None
    said, transcript = reference, transcribe()
    if not window.is_whole:
        timed, wer, cer = remember(
            window.recording, (transcript, reference), lambda: _score_whole(reference, transcript)
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("The whole recording. Below it, the part on the screen.")
            error_rates(wer, cer)
        said = " ".join(word for time, word in timed if window.holds(time))
    word_diff(said, replace(transcript, words=window.words(transcript)).text)
    try:
        return align_text(emissions, said) if emissions else None
    except InputError as error:
        st.caption(f"No forced alignment: {plain(error)}.")
        return None


def _score_whole(
    reference: str, transcript: Transcript
) -> tuple[list[tuple[float, str]], float, float]:
    errors = compare_texts(reference, transcript.text)
    return time_reference(reference, transcript), errors.words.rate, errors.characters.rate


def offer_downloads(transcribe: Transcribe, emissions: Emissions | None, window: Window) -> None:
    audio = window.recording.name
    stem = re.sub(r"[^\w-]+", "-", audio.rsplit(".", 1)[0]).strip("-")[:80] or "recording"

    def export(kind: str) -> str:
        best_only = replace(transcribe(), alternatives=())  # as `asrcore transcribe` gives it
        return FORMATS[kind][1](best_only, audio)

    with st.popover("Download", icon=":material/download:"):
        st.caption("The transcript of the whole recording")
        with st.container(horizontal=True, gap="xsmall"):
            for kind, (extension, _) in FORMATS.items():
                label = _FORMAT_NAMES.get(kind, kind.upper())
                download(label, partial(export, kind), f"{stem}.{extension}", kind)
        if emissions:
            st.caption("A row for each frame on the screen")
            with st.container(horizontal=True, gap="xsmall"):
                features = partial(features_csv, emissions.features, window.start)
                posteriors = partial(posteriors_csv, emissions, window.start)
                download("Features as CSV", features, f"{stem}-features.csv")
                download("Posteriors as CSV", posteriors, f"{stem}-posteriors.csv")
