"""One module for each `asrcore` command: arguments in, one call, text out."""
