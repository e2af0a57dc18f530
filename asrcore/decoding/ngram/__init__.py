"""The word n-gram: how it is estimated, stored, and consulted by the beam search."""
