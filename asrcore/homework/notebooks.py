"""Make the exercises and the solutions from one source each.

A source is Python in jupytext's percent format. The exercises lack what stands between
`# BEGIN SOLUTION` and `# END SOLUTION`, and the text of the cells that are tagged "answer".
"""

import os
import re
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

from asrcore.files import write_whole

SOURCES = Path(__file__).parent / "sources"
HOMEWORK = ("mfccs", "gru", "ctc", "experiment")  # in the order of the course

_SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)\n *# END SOLUTION$", re.DOTALL | re.MULTILINE)
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


def build_notebook(name: str, solutions: bool = False) -> NotebookNode:
    """Return one notebook of `HOMEWORK`, solved or to be solved."""
    cells = jupytext.read(SOURCES / f"{name}.py", fmt="py:percent").cells
    for number, cell in enumerate(cells):
        tags = cell.metadata.get("tags", [])
        cell.id, cell.metadata = f"{name}-{number}", {"tags": tags} if tags else {}
        if "answer" in tags:
            cell.source = f"**Answer.** {cell.source}" if solutions else "*Your answer:*"
        placeholder = r"\1raise NotImplementedError  # Write your code here."
        cell.source = _SOLUTION.sub(r"\2" if solutions else placeholder, cell.source)
    return nbformat.v4.new_notebook(cells=cells, metadata=_METADATA)


def write_notebooks(folder: Path, solutions: bool = False) -> dict[Path, bool]:
    """Write the notebooks that the folder lacks. Return each one's path, and whether it is new."""
    folder.mkdir(parents=True, exist_ok=True)
    is_new = {}
    for number, name in enumerate(HOMEWORK, 1):
        path = folder / f"{number}-{name}{'-solutions' if solutions else ''}.ipynb"
        is_new[path] = not os.path.lexists(path)
        if is_new[path]:
            write_whole(path, f"{nbformat.writes(build_notebook(name, solutions))}\n".encode())
    return is_new
