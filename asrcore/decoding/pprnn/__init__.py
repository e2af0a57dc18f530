"""Decoding with the Delft talk's phoneme-predicting network, the PPRNN."""
