"""The outside baselines, one module each, imported only when one is loaded."""
