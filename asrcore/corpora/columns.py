"""Let the user say which heading of a table holds what, as in `--columns file=wav,text=words`."""

import argparse
from collections.abc import Mapping

from asrcore.errors import InputError

ROLES = ("file", "text", "speaker", "start", "end", "duration", "split", "hypothesis")

Columns = Mapping[str, str]  # a heading for each of some roles; an empty one says there is none


def parse_columns(text: str) -> dict[str, str]:
    """Return the headings that text such as `file=wav,text=words` names, by role."""
    columns = {}
    for item in filter(str.strip, text.split(",")):
        role, equals, heading = item.partition("=")
        role = role.strip().lower()
        if not equals or role not in ROLES or role in columns:
            roles = ", ".join(ROLES)
            raise InputError(f"columns: {item!r}: give ROLE=HEADING, once for any of {roles}")
        columns[role] = heading.strip()
    return columns


def add_columns_option(parser: argparse.ArgumentParser) -> None:
    """Add `--columns`. Its value, `args.columns`, is what `read_corpus` takes as `columns`."""

    def parse(text: str) -> dict[str, str]:
        try:
            return parse_columns(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error).removeprefix("columns: ")) from error

    parser.add_argument(
        "--columns",
        type=parse,
        default={},
        metavar="ROLE=HEADING,...",
        help="name a table's columns if its headings are not understood: file=wav,text=words",
    )
