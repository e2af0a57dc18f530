"""Run a Workbench job, and record how it ended: `python -m asrcore.commands.background DIR ...`"""

import sys
import traceback
from pathlib import Path

from asrcore.cli import run_command
from asrcore.commands.process import use_utf8_output
from asrcore.errors import InputError
from asrcore.workbench.jobs import Job, Outcome


def run_job(arguments: list[str]) -> Outcome:
    try:
        return Outcome(run_command(arguments))
    except (InputError, OSError) as error:
        return Outcome(1, str(error), refused=isinstance(error, InputError))
    except Exception as error:
        traceback.print_exc()
        return Outcome(1, f"it crashed with {type(error).__name__}: {error}")


if __name__ == "__main__":
    use_utf8_output()
    outcome = run_job(sys.argv[2:])
    Job(Path(sys.argv[1])).record_outcome(outcome)
    sys.exit(f"asrcore: {outcome.error}" if outcome.error else outcome.status)
