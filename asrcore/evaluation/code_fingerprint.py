"""A hash of the code that turns a recording's samples into words.

It is taken from the syntax trees, so comments, docstrings, layout, type annotations and the
wording of errors make no difference, and nor does the version of Python.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_COUNTED = ("asrcore.recognition", "asrcore.decoding", "asrcore.networks", "asrcore.sound")
# These read files or list models, and decide no word.
_NOT_COUNTED = (
    "asrcore.sound.audio",
    "asrcore.recognition.models",
    "asrcore.recognition.model_info",
    "asrcore.recognition.interfaces",
    "asrcore.recognition.baselines.catalogue",
)
# What a recogniser imports for its other decoders. A decoder that is not listed depends on it all.
_NOT_USED_BY = {
    "greedy": (
        "asrcore.recognition.word_search",
        "asrcore.recognition.beam_settings",
        "asrcore.decoding.beam",
    ),
}
_IGNORED_FIELDS = ("annotation", "returns", "exc")


@cache
def code_fingerprint(modules: tuple[str, ...], decoder: str) -> str:
    """Return a hash of these modules, and of all the decoding code that they import."""
    skipped = _NOT_COUNTED + _NOT_USED_BY.get(decoder, ())
    hashes: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module in hashes or not _within(module, _COUNTED) or _within(module, skipped):
            continue
        hashes[module], imports = _read_module(module)
        waiting += imports
    return hashlib.sha256("".join(sorted(hashes.values())).encode()).hexdigest()[:16]


def _within(module: str, packages: tuple[str, ...]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


@cache
def _read_module(module: str) -> tuple[str, list[str]]:
    """Return a module's hash and what it imports. A name that is no module has neither."""
    path = _ROOT / f"{module.replace('.', '/')}.py"
    if not path.is_file():
        return "", []
    tree = ast.parse(path.read_bytes())
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return hashlib.sha256(" ".join(_tokens(tree)).encode()).hexdigest(), imports


def _tokens(node: object) -> Iterator[str]:
    """Yield a tree's content. `ast.dump` would do, but its text differs between Pythons."""
    if isinstance(node, ast.Constant):
        if node.value != "":  # some Pythons pad an f-string with these
            yield ascii(node.value)
    elif isinstance(node, list):
        for item in node:
            is_docstring = isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)
            if not (is_docstring or isinstance(item, ast.Import | ast.ImportFrom)):
                yield from _tokens(item)
    elif isinstance(node, ast.AST):
        yield f"{type(node).__name__}("
        for name, value in ast.iter_fields(node):
            if value not in (None, []) and name not in _IGNORED_FIELDS:
                yield name
                yield from _tokens(value)
        yield ")"
    else:
        yield ascii(node)
