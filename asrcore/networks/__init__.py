"""The torch modules, and nothing else."""

import asrcore.devices  # noqa: F401  (it checks torchaudio before a network imports that)
