"""Score a visitor's own recordings. They stay in that visitor's session, in memory."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from asrcore.corpora.corpus import Corpus
from asrcore.corpora.examples import example_clips
from asrcore.corpora.files import HeldFiles
from asrcore.corpora.layouts import read_upload
from asrcore.errors import InputError
from asrcore.evaluation import leaderboard
from asrcore.evaluation.hypotheses import score_hypotheses
from asrcore.evaluation.run import evaluate
from asrcore.evaluation.scores import Scores
from asrcore.sound.audio import SAMPLE_RATE, wav_bytes
from asrcore.ui.leaderboard.views import columns, show_head_to_head, show_ranking
from asrcore.ui.shared.models import ready_models, recogniser
from asrcore.ui.shared.output import long_table
from asrcore.ui.shared.text import plain, word_diff

_STATE = "own-test-set"
_TEXT = st.column_config.TextColumn(width=230)
_LONGEST_PLAYED = 50  # seconds, which is under 2 MB


@dataclass
class _Results:
    corpus: Corpus
    scores: list[Scores] = field(default_factory=list)
    problems: dict[str, None] = field(default_factory=dict)  # a set in order


def show_own_test_set() -> None:
    with st.form("own-test-set-form", border=False):
        left, right = st.columns([3, 2])
        files = left.file_uploader(
            "A zip, or recordings and a table of their transcripts",
            accept_multiple_files=True,
            help="The table is CSV or TSV with columns `file` and `text`, and `speaker` if you "
            "like. A zip may also hold a LibriSpeech, Common Voice or Kaldi folder.",
        )
        own = right.file_uploader(
            "Your own system's transcripts, if any",
            help="A table of `file` and `text`, JSON lines, or lines of an id and its words.",
        )
        names = ready_models()
        models = left.multiselect("Models", names, names[:1])
        decoder = right.segmented_control(
            "Decoder", ["Beam", "Greedy"], default="Beam", required=True
        )
        with st.container(horizontal=True):
            uploaded = st.form_submit_button("Score", type="primary")
            examples = st.form_submit_button("Try it on the synthesised examples")

    if uploaded or examples:
        st.session_state.pop(_STATE, None)
        given = {file.name: file.getvalue() for file in files}
        if uploaded and not given:
            raise InputError("upload a test set first")
        if uploaded and len(given) < len(files):
            raise InputError("two of the files have one name; put their folders in a zip")
        results = _Results(read_upload(given) if uploaded else Corpus("examples", example_clips()))
        st.session_state[_STATE] = results
        if own and uploaded:
            held = HeldFiles({own.name: own.getvalue()})
            results.scores.append(score_hypotheses(results.corpus, Path(own.name), held))
        for model in models:
            _score(model, decoder.lower(), results)
    if _STATE in st.session_state:
        _show(st.session_state[_STATE])


def _score(model: str, decoder: str, results: _Results) -> None:
    total, bar = len(results.corpus.utterances), st.progress(0.0, plain(model))

    def progress(done: int) -> None:
        bar.progress(min(done / total, 1), plain(f"{model}: {done:,} of {total:,}"))

    try:
        done = evaluate(model, results.corpus, [decoder], progress=progress, load=recogniser)
        results.scores += done.scores
        results.problems |= dict.fromkeys(done.unreadable)
    except InputError as error:
        results.problems[str(error)] = None
    bar.empty()


def _show(results: _Results) -> None:
    if problems := list(results.problems):
        lines = [*problems[:5], *([f"and {len(problems) - 5:,} more"] if problems[5:] else [])]
        st.error("Left out:\n\n" + "\n\n".join(map(plain, lines)), icon=":material/error:")
    if not results.scores:
        st.info("Nothing was scored: choose a model, or give your own transcripts.")
        return
    ranked = sorted(results.scores, key=lambda scores: scores.summary["wer"])
    show_ranking(ranked, {}, "own")
    _show_utterances(results.corpus, ranked)
    if len(ranked) > 1:
        st.subheader("Head to head", anchor=False)
        show_head_to_head(ranked, "own")


def _show_utterances(corpus: Corpus, ranked: list[Scores]) -> None:
    st.subheader("Where it goes wrong", anchor=False)
    by_label = {scores.system.label: scores for scores in ranked}
    scores = by_label[st.selectbox("System", list(by_label), width=360)]
    frame = leaderboard.utterances(scores)
    left, right = st.columns([5, 2])
    with left:
        st.caption("Utterances, the worst first. Pick a row to hear it.")
        picked = long_table(
            frame,
            "utterances",
            height=280,
            column_config=columns(frame.columns) | dict.fromkeys(["Said", "Heard"], _TEXT),
            on_select="rerun",
            selection_mode="single-row-required",
            key=f"utterances-{id(scores)}",
        )
    with right:
        st.caption("The commonest confusions.")
        long_table(scores.confusions().rename(columns=str.capitalize), "confusions", height=280)
    row = frame.iloc[next(iter(picked.selection.rows), 0)]
    st.markdown(f"**{plain(row.Utterance)}**")
    word_diff(row.Said, row.Heard)
    recording = next(u for u in corpus.utterances if u.id == row.Utterance).read()
    st.audio(wav_bytes(recording.samples[: _LONGEST_PLAYED * SAMPLE_RATE]), "audio/wav")
    if recording.duration > _LONGEST_PLAYED:
        st.caption(f"The first {_LONGEST_PLAYED} s of {recording.duration:.0f}.")
