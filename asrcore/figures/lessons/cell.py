"""Lesson 2: one unit of each cell as a circuit, in SVG.

The drawing holds no numbers. An element names the wire of `Inside.wires` that it shows, and the
browser fills it in for the step under the playhead: see ui/network/static/cell.js.
"""

from typing import NamedTuple

from asrcore.figures.lessons.memory import GATES, STATES
from asrcore.figures.style import GREY

_WIDTH, _HEIGHT = 480, 226
_TOP, _MIDDLE, _GATES, _BUS = 42, 96, 150, 196  # the heights of the rows
_HALF_WIDTH, _HALF_HEIGHT = 36, 22  # of a box
_RADIUS = 11  # of an operator
_ABOVE_GATES, _BELOW_GATES = _GATES - _HALF_HEIGHT, _GATES + _HALF_HEIGHT
_OLD, _NEW = 38, _WIDTH - 38  # where the state comes in and goes out
_COLOURS = {letter: colour for letter, (_, colour) in (GATES | STATES).items()}


class Circuit(NamedTuple):
    svg: str
    sums: list[str]  # the step's arithmetic, with the names of wires in braces


def circuit(cell: str) -> Circuit:
    """Return the drawing of one of the cells that a recipe can name."""
    if cell.endswith("lstm"):
        parts = _lstm(peepholes=cell == "peephole-lstm")
        sums = ["c = {f} × {old c} + {i} × {g} = {c}", "h = {o} × {tanh c} = {h}"]
    elif cell == "gru":
        parts, sums = _gru(), ["h = {z} × {old h} + {1 − z} × {ĥ} = {h}"]
    elif cell == "relu-rnn":
        parts, sums = _simple("ReLU"), ["h = max(0, {Uh} + {Wx}) = {h}"]
    else:
        parts, sums = _simple("tanh"), ["h = tanh({Uh} + {Wx}) = {h}"]
    return Circuit(f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}">{"".join(parts)}</svg>', sums)


def _lstm(peepholes: bool) -> list[str]:
    forget, write, candidate, output, squash = 104, 184, 264, 344, 382
    spies = [
        _peephole(f"M{_OLD} {_TOP + _HALF_HEIGHT} V114 H{forget - 18} V{_ABOVE_GATES}"),
        _peephole(f"M{forget - 18} 114 H{write - 18} V{_ABOVE_GATES}"),
        _peephole(f"M{output - 18} {_TOP} V{_ABOVE_GATES}"),
        _text(_OLD - 6, 130, "peephole"),
    ]
    return [
        *_bus([forget, write, candidate, output]),
        *(spies if peepholes else []),
        *_memory("c", forget, candidate),
        _wire("f", f"M{forget} {_ABOVE_GATES} V{_TOP}"),
        _wire("i", f"M{write} {_ABOVE_GATES} V{_MIDDLE} H{candidate}"),
        _wire("g", f"M{candidate} {_ABOVE_GATES} V{_MIDDLE}"),
        _wire("o", f"M{output} {_ABOVE_GATES} V{_MIDDLE + 8} H{_NEW}"),
        _wire("c", f"M{squash} {_TOP} V{_MIDDLE - 18}", "c"),
        _wire("tanh c", f"M{squash} {_MIDDLE - 18} H{_NEW} V{_MIDDLE + 8}", "c"),
        _wire("h", f"M{_NEW} {_MIDDLE + 8} V{_ABOVE_GATES}"),
        _operator(squash, _MIDDLE - 18, "tanh"),
        _operator(_NEW, _MIDDLE + 8, "×"),
        *_operators(forget, candidate),
        _gate(forget, "f", "forget f"),
        _gate(write, "i", "input i"),
        _box(candidate, _GATES, "g", "new g"),
        _gate(output, "o", "output o"),
        _box(_NEW, _GATES, "h", "output h"),
    ]


def _gru() -> list[str]:
    update, reset, product, candidate = 104, 200, 276, 352
    return [
        *_bus([update, reset, candidate]),
        *_memory("h", update, candidate),
        _wire("z", f"M{update} {_ABOVE_GATES} V{_TOP}"),
        _wire("z", f"M{update} {_MIDDLE} H{reset}"),
        _wire("1 − z", f"M{reset} {_MIDDLE} H{candidate}", "z"),
        _wire("ĥ", f"M{candidate} {_ABOVE_GATES} V{_MIDDLE}"),
        _wire("r", f"M{reset + _HALF_WIDTH} {_GATES} H{product}"),
        _wire("Uh", f"M{product} {_BUS} V{_GATES}"),
        _wire("r Uh", f"M{product} {_GATES} H{candidate - _HALF_WIDTH}"),
        _text(product + 20, _BUS - 12, "U h"),
        _operator(product, _GATES, "×"),
        _operator(reset, _MIDDLE, "1 − z"),
        *_operators(update, candidate),
        _gate(update, "z", "update z"),
        _gate(reset, "r", "reset r"),
        _box(candidate, _GATES, "ĥ", "new ĥ"),
    ]


def _simple(function: str) -> list[str]:
    feedback, plus, squash = 150, 260, 340
    return [
        f'<path class="bus" d="M{feedback} {_GATES} V{_TOP} M{plus} {_BUS} V{_BELOW_GATES}"/>',
        _text(feedback - 30, _GATES + 18, "the other units' old h"),
        _text(plus, _BUS + 18, "the input x"),
        _wire("old h", f"M{_OLD} {_TOP} H{feedback}", "h"),
        _wire("Uh", f"M{feedback} {_TOP} H{plus}"),
        _wire("Wx", f"M{plus} {_ABOVE_GATES} V{_TOP}"),
        f'<path class="bus" d="M{plus} {_TOP} H{squash}"/>',
        _wire("h", f"M{squash} {_TOP} H{_NEW}"),
        _operator(plus, _TOP, "+"),
        _operator(squash, _TOP, function),
        _box(_OLD, _TOP, "old h", "old h", "h"),
        _box(feedback, _TOP, "Uh", "U h"),
        _box(plus, _GATES, "Wx", "W x"),
        _box(_NEW, _TOP, "h", "output h"),
    ]


def _memory(state: str, times: int, plus: int) -> list[str]:
    """Draw the top line of a gated cell: a share of the old state, plus a share of a new one."""
    return [
        _wire(f"old {state}", f"M{_OLD} {_TOP} H{times}", state),
        _wire("kept", f"M{times} {_TOP} H{plus}", state),
        _wire("new", f"M{plus} {_MIDDLE} V{_TOP}", state),
        _wire(state, f"M{plus} {_TOP} H{_NEW}"),
        _text((times + plus) // 2, _TOP - 12, 'keeps <tspan data-number="kept"/>'),
        _text(plus - 50, _MIDDLE - 22, 'adds <tspan data-number="new"/>'),
        _box(_OLD, _TOP, f"old {state}", f"old {state}", state),
        _box(_NEW, _TOP, state, "memory c" if state == "c" else "output h"),
    ]


def _operators(times: int, plus: int) -> list[str]:
    return [_operator(times, _TOP, "×"), _operator(plus, _TOP, "+"), _operator(plus, _MIDDLE, "×")]


def _bus(readers: list[int]) -> list[str]:
    taps = " ".join(f"M{x} {_BUS} V{_BELOW_GATES}" for x in readers)
    return [
        f'<path class="bus" d="M{_OLD} {_BUS} H{readers[-1]} {taps}"/>',
        _text((_OLD + readers[-1]) // 2, _BUS + 20, "the input x, and every unit's old h"),
    ]


def _wire(name: str, path: str, colour_of: str = "") -> str:
    colour = _COLOURS.get(colour_of or name, GREY)
    return f'<path class="wire" data-width="{name}" stroke="{colour}" d="{path}"/>'


def _peephole(path: str) -> str:
    return f'<path class="peephole" stroke="{_COLOURS["c"]}" d="{path}"/>'


def _gate(x: int, name: str, title: str) -> str:
    """Draw a box that fills up as its gate opens."""
    level = f'<rect class="level" data-level="{name}" fill="{_COLOURS[name]}" {_area(x, _GATES)}/>'
    return _box(x, _GATES, name, title, inside=level)


def _box(x: int, y: int, name: str, title: str, colour_of: str = "", inside: str = "") -> str:
    colour, corner = _COLOURS.get(colour_of or name, GREY), 0 if inside else 10
    return (
        f'<rect class="box" stroke="{colour}" rx="{corner}" {_area(x, y)}/>{inside}'
        f'{_text(x, y - 5, title)}<text class="value" x="{x}" y="{y + 15}" data-number="{name}"/>'
    )


def _area(x: int, y: int) -> str:
    size = f'width="{2 * _HALF_WIDTH}" height="{2 * _HALF_HEIGHT}"'
    return f'x="{x - _HALF_WIDTH}" y="{y - _HALF_HEIGHT}" {size}'


def _operator(x: int, y: int, symbol: str) -> str:
    half = _RADIUS if len(symbol) == 1 else 2 * _RADIUS + 2
    place = f'x="{x - half}" y="{y - _RADIUS}" width="{2 * half}" height="{2 * _RADIUS}"'
    return f'<rect class="operator" rx="{_RADIUS}" {place}/>{_text(x, y + 5, symbol)}'


def _text(x: int, y: int, content: str) -> str:
    return f'<text x="{x}" y="{y}">{content}</text>'
