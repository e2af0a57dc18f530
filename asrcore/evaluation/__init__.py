"""Recogniser + corpus -> scores per utterance, and what may be concluded from them."""
