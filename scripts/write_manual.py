"""Rewrite the manual's tables from the measurements saved in trained/.

python scripts/write_manual.py
"""

from collections.abc import Sequence
from pathlib import Path

from asrcore.files import write_whole
from asrcore.store import ROOT
from manual.documents import fill

PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))


def main(pages: Sequence[Path] = PAGES) -> None:
    for page in pages:
        before = page.read_text(encoding="utf-8")
        after = fill(before)
        if after != before:
            write_whole(page, after.encode())
            print(f"rewrote {page}")


if __name__ == "__main__":
    main()
