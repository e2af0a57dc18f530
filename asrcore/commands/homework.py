"""`asrcore homework`: write the four notebooks into a folder."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

from asrcore.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="a notebook that is there is never replaced")
    add("--solutions", action="store_true", help="write the solved notebooks instead")


def run(args: argparse.Namespace) -> int:
    from asrcore.homework.notebooks import write_notebooks

    folder = args.folder.expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: a file; give a folder for the notebooks")
    for path, is_new in write_notebooks(folder, args.solutions).items():
        print(f"wrote {path}" if is_new else f"kept {path}, which is there already")
    install = "" if find_spec("jupyterlab") else "`pip install jupyterlab`, and then "
    print(f"To open them, run {install}`jupyter lab` in that folder.", file=sys.stderr)
    return 0
