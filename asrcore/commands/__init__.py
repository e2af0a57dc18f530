"""One module for each `asrcore` command: arguments in, one call, text out."""

DEVICE_HELP = "cpu, cuda or mps (default: the best that works)"
