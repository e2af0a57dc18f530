"""Lesson 2's drawing of a cell, whose values follow the playhead."""

from asrcore.figures.lessons.cell import circuit
from asrcore.lessons.memory import Inside
from asrcore.ui.network.drawing import drawing


def show_cell(cell: str, inside: Inside, unit: int, hop: float, offset: float) -> None:
    """Draw one unit. `offset` is the second at which the clip starts in its recording."""
    wires = {name: on.astype(float).round(3).tolist() for name, on in inside.wires(unit).items()}
    data = circuit(cell)._asdict() | {"wires": wires, "hop": hop, "offset": offset}
    drawing("cell")(key="cell-drawing", data=data)
