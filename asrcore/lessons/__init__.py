"""What the lessons compute, by calling the code that recognition itself runs."""

import asrcore.devices  # noqa: F401  (it checks torchaudio before a lesson imports that)
