"""Measures of phonemes and of the PPRNN, as the Delft talk reports them."""
