"""Views of a set of scores, shipped or fresh."""

from collections.abc import Mapping, Sequence

import streamlit as st
from streamlit.elements.lib.column_types import ColumnConfig

from asrcore.corpora.account import abridged
from asrcore.evaluation import leaderboard
from asrcore.evaluation.report import seed_notes, verdict
from asrcore.evaluation.scores import Scores
from asrcore.evaluation.sweeps import AXES, swept
from asrcore.figures import scores as figures
from asrcore.figures.error_rates import wer_against
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.output import chart, long_table, table, wide_chart
from asrcore.ui.shared.text import CER_HELP, WER_HELP, plain

_INTERVAL = "95% interval: where the figure would likely fall with other speakers like these."
_HELP = {
    "Decoder": "Greedy takes each step's likeliest symbol. Beam searches with a language model.",
    "Stale": "The model, the decoding code or the normaliser has changed since it was scored.",
    "WER %": WER_HELP,
    "WER interval": _INTERVAL,
    "Setting": "The added noise, and each setting of the search that is not the model's own.",
    "Seed spread": "The standard deviation of the WERs of runs that differ only in their seed.",
    "Significantly worse than": "At 5% over all the pairs of groups, by resampling speakers.",
    "CER %": CER_HELP,
    "CER interval": _INTERVAL,
    "Sub %": "Substitutions: wrong words, per hundred words of the reference.",
    "Del %": "Deletions: missing words, per hundred words of the reference.",
    "Ins %": "Insertions: extra words, per hundred words of the reference.",
    "Loss": "CTC loss: −ln of the probability given to the true letters, per utterance.",
    "Speed": "Times real time: seconds of speech recognised in one second, decoding included.",
    "Parameters (M)": "Millions of weights, with a pretrained encoder's, without the n-gram's.",
    "Training hours": "Hours of speech that it learnt from, pretraining included.",
}
_FORMATS = {"Loss": "%.1f", "Parameters (M)": "%.1f", "Speed": "%,.1f×", "Training hours": "%,.0f"}
_FORMATS["Seed spread"] = "±%.1f"
_SWEEP_NOTES = {
    "noise": "Pink noise is added this many decibels below each recording's own power. At 0 dB "
    "the two are equally loud.",
    "beam_width": "How many readings the search keeps at each step. The model's own is included.",
    "language_weight": "How much the language model counts beside the network. A weight that is "
    "chosen on these utterances will flatter their WER.",
}


def columns(names: Sequence[str]) -> dict[str, ColumnConfig]:
    """Return each column's definition and format, for `st.dataframe`."""
    configs = {}
    for name in names:
        form = "%.1f" if name.endswith("%") else _FORMATS.get(name)
        if form:
            configs[name] = st.column_config.NumberColumn(help=_HELP.get(name), format=form)
        else:
            configs[name] = st.column_config.Column(help=_HELP.get(name))
    return configs


def show_ranking(
    entries: Sequence[Scores], speeds: leaderboard.Speeds, name: str, stale: Mapping[str, str] = {}
) -> None:
    """Show a table for each kind of system, since the kinds are not fair rivals.

    `name` is the test set's. `stale` says why some systems' scores may be out of date, by label.
    """
    for kind, title in leaderboard.GROUPS.items():
        if group := [scores for scores in entries if scores.system.kind == kind]:
            st.subheader(title, anchor=False)
            frame = leaderboard.ranking(group, speeds)
            if stale:
                frame.insert(2, "Stale", [scores.system.label in stale for scores in group])
            options = {"column_config": columns(frame.columns), "height": "content"}
            table(frame, f"ranking-{kind}", {"Test set": name}, placeholder="", **options)
    for warning in dict.fromkeys(line for scores in entries for line in scores.warnings):
        st.warning(plain(warning), icon=":material/warning:")
    show_stale(stale)
    for note in seed_notes(entries):
        st.caption(plain(note))
    first = entries[0].summary
    if first["wer_interval"]:
        intervals = f"The 95% intervals come from a bootstrap over {first['resampled']}."
    else:
        intervals = "There are too few utterances for intervals."
    st.caption(
        f"{first['utterances']:,} utterances, {first['words']:,} words. **WER** is the number of "
        "substituted, deleted and inserted words divided by the number in the reference, after "
        f"both texts are normalised. **CER** is the same for characters. {intervals} "
        "Point at a column's heading for its definition."
    )


def show_stale(stale: Mapping[str, str]) -> None:
    """Say which scores would have to be taken again to be sure of them, and why."""
    for reason in dict.fromkeys(stale.values()):
        labels = abridged([label for label, why in stale.items() if why == reason])
        line = f"Stale: {reason} since these were scored: {labels}."
        st.info(
            f"{plain(line)} `asrcore evaluate --save` scores a system again.",
            icon=":material/history:",
        )


def show_trade_offs(
    entries: Sequence[Scores], speeds: leaderboard.Speeds, note: str, test_set: str
) -> None:
    """Plot WER against speed and against size. `note` says how the speeds were measured."""
    frame = leaderboard.ranking(entries, speeds)
    plots = {
        "Speed": ("speed", "Times real time", note),
        "Parameters (M)": ("size", "Parameters (millions)", _HELP["Parameters (M)"]),
    }
    known = [column for column in plots if frame[column].notna().any()]
    for side, column in zip(st.columns(2), known, strict=False):
        name, axis, caption = plots[column]
        with side:
            st.subheader(f"Accuracy against {name}", anchor=False)
            figure = figures.accuracy_against(entries, frame[column], axis)
            chart(figure, f"against-{name}", name=f"{test_set} WER against {name}")
            st.caption(plain(caption))


def show_sweeps(entries: Sequence[Scores], name: str) -> None:
    """Plot WER against each setting that was swept, and offer the figures of all as a table."""
    if not any(scores.system.changes for scores in entries):
        return
    settings = swept(entries)
    for side, against in zip(st.columns(len(settings) or 1), settings, strict=False):
        with side:
            st.subheader(f"WER against {AXES[against].change}", anchor=False)
            chart(
                wer_against(entries, against),
                f"against-{against}",
                name=f"{name} WER against {against}",
            )
            st.caption(_SWEEP_NOTES[against])
    with st.expander("Every setting's figures", expanded=not settings):
        frame = leaderboard.ranking(entries, {}).drop(columns=["Parameters (M)", "Training hours"])
        table(
            frame,
            "WER-by-setting",
            {"Test set": name},
            placeholder="",
            column_config=columns(frame.columns),
        )


def show_head_to_head(
    entries: Sequence[Scores], scope: Scope, test_set: str, can_pick: bool = False
) -> tuple[str, list[Scores]] | None:
    """Let the visitor choose two systems, and show whether and where they differ.

    With `can_pick`, returns the id of an utterance that the visitor picked, and the two systems.
    """
    ranked = sorted(entries, key=lambda s: (bool(s.system.changes), s.summary["wer"]))
    by_label = {scores.system.label: scores for scores in ranked}
    if len(by_label) < 2:
        st.info("A comparison needs two systems.")
        return None
    labels = list(by_label)
    usual = [label for label in ("bigru (greedy)", "bilstm (greedy)") if label in labels]
    starts = usual if len(usual) == 2 else labels[:2]
    choices, figure = st.columns([2, 3], gap="large")
    with choices:
        first, second = (
            by_label[controls.one_of(f"system-{n}", f"System {n}", labels, start, scope=scope)]
            for n, start in enumerate(starts, 1)
        )
        st.markdown(f"#### {plain(verdict(first, second))}", anchors=False)
        st.caption(
            f"Both are scored on the same bootstrap draws over {first.summary['resampled']}. The "
            "difference is *significant* if its 95% interval leaves out zero. That allows for the "
            "choice of test speech, but not for a training run's random seed. " + WER_HELP
        )
        both = first.beside(second)[["id", "words", "errors", "other_errors"]]
        gaps = (both.errors - both.other_errors).abs().sort_values(ascending=False)
        both = both.loc[gaps.index]
        errors = [f"Errors {n}: {it.system.label}" for n, it in enumerate((first, second), 1)]
        both.columns = ["Utterance", "Words", *errors]
        pair = f"{first.system.label} against {second.system.label}"
        picked = long_table(
            both,
            pair,
            {"Test set": test_set},
            height=212,
            on_select="rerun" if can_pick else "ignore",
            selection_mode="single-row",
            key=f"pair-{hash(tuple(both.Utterance))}",
        )
    with figure:
        chart(figures.head_to_head(first, second), "head-to-head", name=f"{test_set} {pair}")
        st.caption(
            f"A point for each utterance (at most {figures.MOST_POINTS:,}); "
            "those over 150% sit at the edge."
        )
    if can_pick and picked.selection.rows:
        return both.Utterance.iloc[picked.selection.rows[0]], [first, second]
    return None


def show_steps() -> None:
    """Show how much each change to the model lowers the WER."""
    steps = leaderboard.steps()
    if len(steps) < 2:
        st.info("This table needs the scores of the shipped models.")
        return
    wide_chart(figures.step_bars(steps), "steps", name="WER")
    table(steps, "what-each-step-buys", column_config=columns(steps.columns), height="content")
    scored = (scores for _, by_corpus in leaderboard.step_scores() for scores in by_corpus.values())
    show_stale(leaderboard.stale_notes(scored))
    st.caption(
        f"{WER_HELP} A *change* is in points of WER from the row above, with its 95% interval from "
        "a paired bootstrap over speakers. The steps are not independent: another order would "
        "share out the gain differently. Whisper's encoder, by OpenAI, was trained on far more "
        "speech than the other models. So the last row shows what good features are worth, but it "
        "is not a fair comparison of networks."
    )
