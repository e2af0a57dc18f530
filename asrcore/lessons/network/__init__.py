"""A model's layers and their activations, found by watching it run."""
