"""Let results show themselves in a notebook.

The code that draws them stands on a higher floor. It is named here by its import path, as in
`registry`, so that plotly is imported only when something is drawn.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_LONGEST_TEXT = 2000


class Displayed:
    """Has the methods by which Jupyter shows a value. `asrcore.notebook.views` has its HTML."""

    def _repr_html_(self) -> str:
        return resolve_name("asrcore.notebook.views:as_html")(self)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        # A notebook stores the plain text too, and that of an hour's words would be huge.
        return {"text/html": self._repr_html_(), "text/plain": repr(self)[:_LONGEST_TEXT]}


def plot(result: Displayed, *arguments: object) -> "Figure":
    """Return the figure that `asrcore.notebook.plots` has for a result."""
    return resolve_name("asrcore.notebook.plots:plot")(result, *arguments)
