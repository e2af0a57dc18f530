"""The parts of `scripts/measure_phonemes.py` and `scripts/measure_words.py`."""
