import ast

import pytest

from asrcore.store import ROOT

FLOORS = [
    {"ui", "cli", "commands", "__main__", "__init__"},
    {"homework"},
    {"figures", "notebook"},
    {"lessons", "studies", "workbench", "server"},
    {"evaluation", "training", "exports"},
    {"recognition"},
    {"networks", "decoding"},
    {"corpora", "sound", "language"},
    {"store", "registry", "files", "pretrained", "devices", "cores", "errors", "display"},
]
FLOOR = {part: number for number, parts in enumerate(FLOORS) for part in parts}


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("part", FLOOR)
def test_imports_only_go_down(part):
    files = [*ROOT.glob(f"asrcore/{part}.py"), *ROOT.glob(f"asrcore/{part}/**/*.py")]
    assert files
    for file in files:
        for package, *inside in imports(file):
            assert package != "streamlit" or FLOOR[part] == 0, file
            if package == "asrcore" and inside:
                assert FLOOR[inside[0]] >= FLOOR[part], (file, inside)
