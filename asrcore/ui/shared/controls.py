"""The app's controls. Each keeps its value through a change of tab, model or page.

A control's key is also its name in the address, as in `/?model=srnn`. Controls that share a key
and a scope share their value. `widget` says how one looks and where it stands, as in
`widget=column.radio`, and other keywords go to that widget.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from inspect import signature
from typing import Any, NamedTuple, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asrcore.errors import InputError
from asrcore.ui.shared.choices import EVERYWHERE, PRIVATE, Scope, choices
from asrcore.ui.shared.text import show_error

T = TypeVar("T")
Number = TypeVar("Number", int, float)
Widget = Callable[..., Any]

_LONGEST_IN_ADDRESS = 2000  # web servers refuse an address that is much longer

buttons = partial(st.segmented_control, required=True)
pills = partial(st.pills, selection_mode="multi")


class _Kind(NamedTuple):
    """A kind of value: how it is written in an address, and which values are on offer."""

    write: Callable[[Any], str]
    read: Callable[[str], Any]  # raises KeyError or ValueError
    allows: Callable[[Any], bool]


def one_of(
    key: str,
    label: str,
    options: Iterable[T],
    default: T | None = None,
    *,
    widget: Widget = st.selectbox,
    scope: Scope = EVERYWHERE,
    **look: Any,
) -> T:
    """Return the chosen option. It starts at `default`, if that is on offer, or else the first."""
    offered = list(options)
    start = default if default in offered else offered[0]
    value, wiring = _keep(key, scope, start, _option(offered))
    starts = {"index": offered.index(value), "default": value, "value": value}
    taken = signature(widget).parameters  # Streamlit's widgets have three names for their start
    widget(
        label, offered, **{name: starts[name] for name in starts if name in taken}, **wiring, **look
    )
    return value


def any_of(
    key: str,
    label: str,
    options: Iterable[T],
    default: Iterable[T] = (),
    *,
    widget: Widget = st.multiselect,
    scope: Scope = EVERYWHERE,
    **look: Any,
) -> list[T]:
    """Return the chosen options."""
    offered, kept = list(options), choices().values
    option, most = _option(offered), look.get("max_selections") or len(offered)
    if before := kept.get((key, scope.name)):  # one that is gone must not take the rest with it
        kept[key, scope.name] = [value for value in before if value in offered] or before
    kind = _Kind(
        lambda values: ",".join(map(option.write, values)),
        lambda names: [option.read(name) for name in dict.fromkeys(names.split(",")) if name],
        lambda values: len(values) <= most and all(map(option.allows, values)),
    )
    values, wiring = _keep(key, scope, list(default), kind)
    widget(label, offered, default=values, **wiring, **look)
    return values


def number(
    key: str,
    label: str,
    low: Number,
    high: Number,
    default: Number,
    step: Number | None = None,
    *,
    widget: Widget = st.slider,
    scope: Scope = EVERYWHERE,
    **look: Any,
) -> Number:
    kind = _Kind("{:.10g}".format, type(low), lambda value: low <= value <= high)
    value, wiring = _keep(key, scope, default, kind)
    widget(label, low, high, value, step, **wiring, **look)
    return value


def toggle(
    key: str, label: str, default: bool = False, *, scope: Scope = EVERYWHERE, **look: Any
) -> bool:
    value, wiring = _keep(key, scope, default, _SWITCH)
    st.toggle(label, value, **wiring, **look)
    return value


def text(
    key: str,
    label: str,
    default: str = "",
    *,
    widget: Widget = st.text_input,
    scope: Scope = PRIVATE,
    max_chars: int | None = None,
    **look: Any,
) -> str:
    """Return the typed text. It stays out of the address, unless `scope` says otherwise."""
    value, wiring = _keep(key, scope, default, _Kind(str, str, lambda _: True))
    if value != default:
        choices().typed.add(key)
    # Given a limit, the browser would ignore a longer paste without a word.
    widget(label, value, **wiring, **look)
    if max_chars and len(value) > max_chars:
        raise InputError(f"{label}: {len(value):,} characters, and the limit is {max_chars:,}")
    return value


def section(
    key: str, label: str, default: bool = False, *, scope: Scope = EVERYWHERE
) -> DeltaGenerator | None:
    """Draw an expander, and return it if it is open. A closed one costs no work."""
    is_open, wiring = _keep(key, scope, default, _SWITCH)
    st.session_state[wiring["key"]] = is_open  # as an argument, it would make a new expander
    expander = st.expander(label, **wiring)
    return expander if is_open else None


def tabs(
    scope: Scope, views: Mapping[str, Callable[[], None]], default: str = "", key: str = "tab"
) -> str:
    """Draw a tab for each view, run only the open one, and return its title."""
    titles = list(views)
    title, wiring = _keep(key, scope, default or titles[0], _option(titles))
    st.session_state[wiring["key"]] = title  # as an argument, it would make new tabs
    with st.tabs(titles, **wiring)[titles.index(title)]:
        try:
            views[title]()
        except InputError as error:
            show_error(error)
    return title


def link_name(option: object) -> str:
    """Return an option's name in an address: "The beam" is `the-beam`."""
    name = f"{option:g}" if isinstance(option, float) else str(option)
    return re.sub(r"[^\w./+-]+", "-", name.lower()).rstrip("-")


def _keep(key: str, scope: Scope, default: T, kind: _Kind) -> tuple[T, dict[str, Any]]:
    """Return a control's value, and the keywords that tie its widget to that value."""
    kept, place = choices(), (key, scope.name)
    if scope.shareable and key in kept.link:
        asked = kept.link.pop(key)
        try:
            kept.values[place] = _read(kind, asked)
        except (KeyError, ValueError):
            kept.refused.append(f"{key} = {asked}")

    # A choice that is not on offer now is kept, for when it is again.
    value: T = kept.values.get(place, default)
    if not kind.allows(value):
        value = default
    if scope.shareable and value != default and len(kind.write(value)) <= _LONGEST_IN_ADDRESS:
        kept.address[key] = kind.write(value)

    # A widget that already shows the value is left alone, or it would jump back under the hand.
    widget_key = f"{key} {scope.name}".strip()
    if st.session_state.get(widget_key, value) != value:
        st.session_state[widget_key] = value

    def note_change() -> None:
        # A second click can interrupt any other reading of the state, and the change would be lost.
        kept.values[place] = st.session_state.to_dict()[widget_key]
        if kept.values[place] == default:  # it follows the default again, such as each model's own
            del kept.values[place]

    return value, {"key": widget_key, "on_change": note_change}


def _read(kind: _Kind, written: str) -> Any:
    value = kind.read(written)
    if not kind.allows(value):
        raise ValueError(written)
    return value


def _option(offered: Sequence[Any]) -> _Kind:
    names = [link_name(option) for option in offered]
    if len(set(names)) < len(names):
        names = [f"{name}~{position}" for position, name in enumerate(names)]
    by_name = dict(zip(names, offered, strict=True))
    return _Kind(
        lambda value: names[offered.index(value)], by_name.__getitem__, offered.__contains__
    )


_SWITCH = _Kind(
    {True: "on", False: "off"}.__getitem__, {"on": True, "off": False}.__getitem__, lambda _: True
)
