"""One module for each `asrcore` command: arguments in, one call, text out."""

import sys

DEVICE_HELP = "cpu, cuda or mps (default: the best that works)"


def name_damaged_models() -> None:
    """Print a line for each damaged model, since the choice of a default passes over them."""
    from asrcore.store import model_folders

    _, damaged = model_folders()
    for damage in damaged.values():
        print(f"asrcore: {damage}", file=sys.stderr)
