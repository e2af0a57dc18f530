"""Colours that the colour-blind can tell apart, on a light or a dark page.

Figures leave text, grid and background colours unset, so that they follow the page's theme.
"""

from zlib import crc32

# After Okabe and Ito, with the blue lightened to stand on a dark page.
BLUE = "#1F83C6"
ORANGE = "#E69F00"
GREEN = "#009E73"
PINK = "#CC79A7"
RED = "#D55E00"
SKY = "#56B4E9"
VIOLET = "#8A6FDF"
GREY = "#8A8F98"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, SKY, VIOLET, GREY)

# A cell has one hue: lighter in one direction, darker in two.
_MODEL_COLOURS = {
    "srnn": ORANGE,
    "bisrnn": RED,
    "lstm": "#7CCBA2",
    "bilstm": GREEN,
    "gru": SKY,
    "bigru": BLUE,
    "conv-rnn": PINK,
    "whisper-rnn": VIOLET,
}


def model_colour(name: str) -> str:
    """Return the colour that a model has on every page."""
    return _MODEL_COLOURS.get(name) or PALETTE[crc32(name.encode()) % len(PALETTE)]


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def literal(text: str) -> str:
    """Escape a text, in which plotly would otherwise read tags and templates."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace("%{", "&#37;{")
