"""Save a script's measurements as JSON, for the pages and `scripts/write_manual.py` to read."""

import json
from pathlib import Path
from typing import Any

from asrcore.files import write_whole
from asrcore.store import SHIPPED

ROBUSTNESS = SHIPPED / "robustness.json"
LIVE_DELAY = SHIPPED / "live-delay.json"


def save_json(path: Path, content: dict[str, Any]) -> None:
    """Write the content with its numbers rounded to five decimals, and say where it went."""
    rounded = json.loads(json.dumps(content), parse_float=lambda text: round(float(text), 5))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, json.dumps(rounded).encode() + b"\n")
    print(f"saved {path}")
