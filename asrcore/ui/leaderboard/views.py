"""Views of a set of scores, shipped or fresh."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from asrcore.evaluation import leaderboard
from asrcore.evaluation.report import verdict
from asrcore.evaluation.scores import Scores
from asrcore.figures import scores as figures
from asrcore.ui.shared.output import chart, long_table, table
from asrcore.ui.shared.text import CER_HELP, WER_HELP, plain

_INTERVAL = "95% interval: where the figure would fall with another draw of speakers like these."
_HELP = {
    "Decoder": "Greedy takes each step's likeliest symbol. Beam searches with a language model.",
    "WER %": WER_HELP,
    "WER interval": _INTERVAL,
    "CER %": CER_HELP,
    "CER interval": _INTERVAL,
    "Sub %": "Substitutions: words heard as another word, per hundred said.",
    "Del %": "Deletions: words missed, per hundred said.",
    "Ins %": "Insertions: words heard that nobody said, per hundred said.",
    "Loss": "CTC loss: −ln of the probability given to the true letters, per utterance.",
    "Speed": "Times real time: seconds of speech recognised in one second, decoding included.",
    "Parameters (M)": "Millions of weights, a borrowed encoder's included, a language model's not.",
    "Training hours": "Hours of speech that it learnt from, pretraining included.",
}


def columns(names: Sequence[str]) -> dict[str, Any]:
    """Each column's definition and its format."""

    def configured(name: str) -> Any:
        if name.endswith("%") or name in ("Loss", "Parameters (M)"):
            return st.column_config.NumberColumn(help=_HELP.get(name), format="%.1f")
        if name in ("Speed", "Training hours"):
            form = "%,.1f×" if name == "Speed" else "%,.0f"
            return st.column_config.NumberColumn(help=_HELP[name], format=form)
        return st.column_config.Column(help=_HELP.get(name))

    return {name: configured(name) for name in names}


def show_ranking(entries: Sequence[Scores], speeds: leaderboard.Speeds, name: str) -> None:
    """A table for each kind of system, since they are not fair rivals."""
    for kind, title in leaderboard.GROUPS.items():
        if group := [scores for scores in entries if scores.system.kind == kind]:
            st.subheader(title, anchor=False)
            frame = leaderboard.ranking(group, speeds)
            options = {"column_config": columns(frame.columns), "height": "content"}
            table(frame, f"{name}-{kind}", placeholder="", **options)
    for warning in dict.fromkeys(line for scores in entries for line in scores.warnings):
        st.warning(plain(warning), icon=":material/warning:")
    first = entries[0].summary
    sure = f"Intervals hold 95% of bootstrap draws over {first['resampled']}."
    st.caption(
        f"{first['utterances']:,} utterances, {first['words']:,} words. **WER** is substituted, "
        "deleted and inserted words per word said, after both texts are normalised; **CER** is the "
        f"same for characters. {sure if first['wer_interval'] else 'Too few for intervals.'} "
        "Point at a column's heading for its definition."
    )


def show_trade_offs(entries: Sequence[Scores], speeds: leaderboard.Speeds, note: str) -> None:
    frame = leaderboard.ranking(entries, speeds)
    plots = (
        ("speed", "Speed", "Times real time", note),
        ("size", "Parameters (M)", "Parameters (millions)", _HELP["Parameters (M)"]),
    )
    drawn = [plot for plot in plots if frame[plot[1]].notna().any()]
    for side, (name, column, axis, caption) in zip(st.columns(2), drawn, strict=False):
        with side:
            st.subheader(f"Accuracy against {name}", anchor=False)
            chart(figures.accuracy_against(entries, frame[column], axis), key=f"against-{name}")
            st.caption(plain(caption))


def show_head_to_head(entries: Sequence[Scores], key: str) -> None:
    ranked = sorted(entries, key=lambda scores: scores.summary["wer"])
    by_label = {scores.system.label: scores for scores in ranked}
    if len(by_label) < 2:
        st.info("A comparison needs two systems.")
        return
    labels = list(by_label)
    usual = [label for label in ("bigru (greedy)", "bilstm (greedy)") if label in labels]
    starts = usual if len(usual) == 2 else labels[:2]
    choices, figure = st.columns([2, 3], gap="large")
    with choices:
        first, second = (
            by_label[st.selectbox(name, labels, labels.index(start), key=f"{key}-{name}")]
            for name, start in zip(("One system", "Against"), starts, strict=True)
        )
        st.markdown(f"#### {plain(verdict(first, second))}", anchors=False)
        st.caption(
            f"Both are scored on the same bootstrap draws over {first.summary['resampled']}. The "
            "difference is *significant* if its 95% interval leaves out zero. That covers the "
            "choice of test speech, not the luck of a training run. " + WER_HELP
        )
        both = first.beside(second)[["id", "words", "errors", "other_errors"]]
        both.columns = ["Utterance", "Words", "Errors, the one", "Errors, the other"]
        gaps = (both.iloc[:, 2] - both.iloc[:, 3]).abs().sort_values(ascending=False)
        long_table(both.loc[gaps.index], f"{key}-head-to-head", height=212)
    with figure:
        chart(figures.head_to_head(first, second), key=f"{key}-scatter")
        st.caption(
            f"A point for each utterance (at most {figures.MOST_POINTS:,}); "
            "those over 150% sit at the edge."
        )


def show_steps() -> None:
    steps = leaderboard.steps()
    if len(steps) < 2:
        st.info("This table needs the scores of the shipped models.")
        return
    chart(figures.step_bars(steps), key="steps")
    table(steps, "what-each-step-buys", column_config=columns(steps.columns), height="content")
    st.caption(
        f"{WER_HELP} A *change* is in points of WER from the row above, with its 95% interval from "
        "a paired bootstrap over speakers. The steps are not independent: another order would "
        "share out the gain differently. Whisper's encoder, by OpenAI, has heard far more speech "
        "than anything above it, so the last row shows what good features are worth, and is no "
        "fair rival to the rest."
    )
