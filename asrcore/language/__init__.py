"""Text: the normaliser, alphabets, the lexicon and error counts."""
