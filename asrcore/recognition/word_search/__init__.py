"""From posteriors to words: the beam search, rescoring and confidences."""
