"""The parts of the Phonemes page."""
