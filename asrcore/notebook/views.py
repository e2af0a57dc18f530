"""The HTML by which each result shows itself. It needs no script, and stays small."""

import html
import io
from base64 import b64encode
from collections.abc import Iterable
from functools import singledispatch

import av
import pandas as pd

from asrcore.decoding.greedy import best_path, greedy_text
from asrcore.evaluation import leaderboard, report
from asrcore.evaluation.breakdown import Breakdown
from asrcore.evaluation.outcome import Evaluation
from asrcore.evaluation.scores import Scores
from asrcore.figures.ctc_panels import DOUBTFUL
from asrcore.figures.style import BLUE, ORANGE, faded
from asrcore.recognition.results import Emissions, PhonemeTranscript, Transcript, Word
from asrcore.sound.audio import SAMPLE_RATE, Recording, Samples

PLAYED_SECONDS = 120
_SPIKE_SECONDS = 8
_MOST_WORDS = 1000
_MOST_ROWS = 60
_MOST_CHARACTERS = 1000
_WORST_UTTERANCES = 5


def as_html(result: object) -> str:
    return f'<div class="tex2jax_ignore mathjax_ignore">{_view(result)}</div>'


@singledispatch
def _view(result: object) -> str:
    raise NotImplementedError(type(result))


@_view.register
def _recording(recording: Recording) -> str:
    title = f"{recording.name}: {recording.duration:,.1f} s"
    if recording.duration > PLAYED_SECONDS:
        title += f", of which the first {PLAYED_SECONDS} s play here"
    if not len(recording.samples):
        return _notes([title])
    sound = b64encode(_mp3(recording.samples[: PLAYED_SECONDS * SAMPLE_RATE])).decode()
    player = f'<audio controls src="data:audio/mpeg;base64,{sound}"></audio>'
    return player + _notes([title, *recording.notices])


@_view.register
def _emissions(emissions: Emissions) -> str:
    steps, labels = emissions.log_probs.shape
    lines = [f"Posteriors: {steps:,} steps of {1000 * emissions.hop:.0f} ms, {labels:,} labels"]
    if emissions.alphabet.spells:
        text = greedy_text(emissions.mask_non_speech(emissions.log_probs), emissions.alphabet)
        lines.append(f"Greedy reading: {_shortened(text)}")
    return _spikes(emissions) + _notes(lines)


@_view.register
def _transcript(transcript: Transcript | PhonemeTranscript) -> str:
    words = transcript.words
    text = " ".join(map(_word, words[:_MOST_WORDS])) or "<i>no speech was heard</i>"
    if len(words) > _MOST_WORDS:
        text += f" <i>… and {len(words) - _MOST_WORDS:,} more words, all in <code>.text</code></i>"
    lines = [f"{transcript.model}, {transcript.duration:,.1f} s; orange words are doubtful"]
    if isinstance(transcript, Transcript):
        lines[0] = f"{transcript.decoder.capitalize()} decoder of {lines[0]}"
    else:
        lines.insert(0, _shortened(" ".join(phoneme.phoneme for phoneme in transcript.phonemes)))
    return f'<p style="font-size:1.2em">{text}</p>' + _notes([*lines, *transcript.notices])


@_view.register
def _scores(scores: Scores) -> str:
    parts = [_table(report.systems_table([scores]))]
    parts.append(_notes([report.headline(scores), *report.seed_notes([scores]), *scores.warnings]))
    if "reference" in scores.table:
        worst = leaderboard.utterances(scores).head(_WORST_UTTERANCES)
        parts.append(f"<p><b>The worst utterances</b></p>{_table(worst)}")
    return "".join(parts)


@_view.register
def _breakdown(breakdown: Breakdown) -> str:
    title = _escape(f"{breakdown.scores.system.label}, by {breakdown.column}")
    table = _table(report.groups_table(breakdown))
    return f"<p><b>{title}</b></p>{table}{_notes(breakdown.findings())}"


@_view.register
def _evaluation(evaluation: Evaluation) -> str:
    parts = [_notes([*evaluation.corpus.account.lines(), *evaluation.failures])]
    if scored := evaluation.merged:
        lines = [report.headline(scored[0]), *report.seed_notes(scored), *report.verdicts(scored)]
        parts += [_table(report.systems_table(scored)), _notes([*lines, *evaluation.warnings])]
        parts += map(_breakdown, evaluation.breakdowns())
    return "".join(parts)


def _word(word: Word) -> str:
    look = f' style="background:{faded(ORANGE, 0.3)}"' if word.confidence < DOUBTFUL else ""
    title = f"{word.start:.2f} to {word.end:.2f} s, {word.confidence:.0%} confident"
    return f'<span title="{title}"{look}>{_escape(word.word)}</span>'


def _spikes(emissions: Emissions) -> str:
    """Draw the best path's first seconds: a bar for each label, as high as its posterior."""
    log_probs = emissions.log_probs[: round(_SPIKE_SECONDS / emissions.hop)]
    step = 200 * emissions.hop  # pixels
    marks = []
    for span in best_path(log_probs, emissions.labels):
        if span.label != emissions.alphabet.blank:
            x, width, height = (
                step * span.start,
                step * (span.end - span.start),
                40 * span.confidence,
            )
            marks.append(
                f'<rect x="{x:.1f}" y="{60 - height:.1f}" width="{width - 0.5:.1f}" '
                f'height="{height:.1f}" fill="{BLUE}"/>'
                f'<text x="{x + width / 2:.1f}" y="14">{html.escape(span.label)}</text>'
            )
    look = 'height="60" font-size="13" text-anchor="middle" fill="currentColor"'
    picture = f'<svg width="{step * len(log_probs):.0f}" {look}>{"".join(marks)}</svg>'
    return f'<div style="overflow-x:auto">{picture}</div>'


def _table(table: pd.DataFrame) -> str:
    def row(cells: Iterable[object], tag: str) -> str:
        inner = (f"<{tag}>{_escape(_shortened(str(cell)))}</{tag}>" for cell in cells)
        return f"<tr>{''.join(inner)}</tr>"

    body = "".join(row(cells, "td") for cells in table.head(_MOST_ROWS).itertuples(index=False))
    rest = [f"The first {_MOST_ROWS} of {len(table):,} rows"] if len(table) > _MOST_ROWS else []
    return f"<table><thead>{row(table, 'th')}</thead><tbody>{body}</tbody></table>{_notes(rest)}"


def _notes(lines: Iterable[str]) -> str:
    return "".join(f'<div style="opacity:0.8">{_escape(line)}</div>' for line in lines)


def _escape(text: str) -> str:
    """Escape a text. Jupyter would also typeset whatever stands between two dollar signs."""
    return html.escape(text).replace("$", "<span>$</span>")


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"


def _mp3(samples: Samples) -> bytes:
    """Return the samples as an MP3 file, which makes a notebook a sixth as large as WAV does."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp3") as file:
        stream = file.add_stream("mp3", rate=SAMPLE_RATE, layout="mono", bit_rate=40_000)
        frame = av.AudioFrame.from_ndarray(samples.astype("f4")[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return buffer.getvalue()
