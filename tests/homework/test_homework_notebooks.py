"""The notebooks as students get them, run in a real kernel."""

import ast
import re

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

from asrcore.cli import main
from asrcore.homework.notebooks import HOMEWORK, SOURCES, build_notebook

CUT_SHORT = {
    "gru": "UPDATES = 5",
    "experiment": "MODEL, SPEAKERS, UTTERANCES, STEPS, EXPERIMENTS = 'gru', 7, 1, 2, 5",
}
PLOT = "application/vnd.plotly.v1+json"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """`run(name, solutions)` returns a notebook's outputs. One kernel saves loading torch again."""
    kernel = KernelManager()
    kernel.start_kernel(cwd=tmp_path_factory.mktemp("work"))

    def run_notebook(name, solutions):
        notebook = build_notebook(name, solutions)
        [settings] = [c for c in notebook.cells if "parameters" in c.metadata.get("tags", [])]
        settings.source += f"\n{CUT_SHORT.get(name, '')}"
        notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
        client = NotebookClient(notebook, km=kernel)
        try:
            client.execute()  # which raises if a cell does
        finally:
            client.kc.stop_channels()
        return [output for cell in notebook.cells for output in cell.get("outputs", [])]

    yield run_notebook
    kernel.shutdown_kernel(now=True)


def count_exercises(name):
    return (SOURCES / f"{name}.py").read_text("utf-8").count("# BEGIN SOLUTION")


def printed(outputs, stream="stdout"):
    return "".join(output.text for output in outputs if output.get("name") == stream)


@pytest.mark.parametrize("name", HOMEWORK)
def test_unsolved_exercises_fail_their_checks_without_a_traceback(run, name):
    text, count = printed(run(name, solutions=False)), count_exercises(name)
    assert text.count("is not written yet") == count
    assert text.endswith(f"0 of {count} exercises agree with ours.\n")


@pytest.mark.parametrize("name", HOMEWORK)
def test_solutions_pass_their_checks_and_draw_their_pictures(run, name):
    outputs, count = run(name, solutions=True), count_exercises(name)
    assert printed(outputs).endswith(f"\n{count} of {count} exercises agree with ours.\n")
    assert "This cell runs once" not in printed(outputs)
    assert not printed(outputs, "stderr")
    assert sum(PLOT in output.get("data", {}) for output in outputs) >= 3


@pytest.mark.parametrize("name", HOMEWORK)
def test_exercises_hold_no_solution_and_no_answer(name):
    exercises, solutions = build_notebook(name), build_notebook(name, solutions=True)
    unwritten, questions, answers = 0, 0, 0
    for given, solved in zip(exercises.cells, solutions.cells, strict=True):
        assert "SOLUTION" not in given.source + solved.source
        questions += "**Question" in given.source
        if solved.source.startswith("**Answer.**"):
            assert given.source == "*Your answer:*"
            answers += 1
        elif checked := re.search(r"^check\((\w+)\)", given.source, re.MULTILINE):
            function, _ = ast.parse(given.source).body
            assert function.name == checked[1]
            assert [type(line) for line in function.body] == [ast.Expr, ast.Raise]
            unwritten += 1
        else:
            assert given.source == solved.source
    assert unwritten == count_exercises(name)
    assert questions == answers >= 4


def test_the_command_never_replaces_a_students_work(tmp_path, capsys):
    folder = tmp_path / "week 1" / "übung"
    assert main(["homework", str(folder)]) == 0
    first, second, *_ = files = sorted(folder.iterdir())
    assert len(files) == 4
    for file in files:
        nbformat.validate(nbformat.read(file, as_version=4))
    fresh = second.read_bytes()
    first.write_text("my work")
    second.unlink()

    assert main(["homework", str(folder)]) == main(["homework", str(folder), "--solutions"]) == 0
    assert (first.read_text(), second.read_bytes()) == ("my work", fresh)
    assert f"kept {first}" in capsys.readouterr().out
    assert len(list(folder.glob("*-solutions.ipynb"))) == 4

    assert main(["homework", str(first)]) == 1
    assert "give a folder" in capsys.readouterr().err
