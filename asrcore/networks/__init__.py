"""The torch modules, and nothing else."""
