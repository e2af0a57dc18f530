"""The parts of the Transcribe page."""
