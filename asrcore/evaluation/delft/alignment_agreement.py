"""How well two sets of phone alignments of the same speech agree."""

from pathlib import Path

import numpy as np

from asrcore.corpora.phone_labels import UNLABELLED, frame_labels, read_phones
from asrcore.errors import InputError
from asrcore.language.alphabet import PHONES
from asrcore.language.error_rates import ErrorCounts, align

HOP = 0.01
TOLERANCE = 0.02  # the customary one for a boundary


def agreement(ours: Path, theirs: Path) -> dict[str, float]:
    """Compare each TextGrid under `theirs` with the one of the same name in `ours`."""
    files = [path for path in sorted(theirs.rglob("*.TextGrid")) if (ours / path.name).exists()]
    if not files:
        raise InputError(f"{theirs}: no TextGrid there has the name of one in {ours}")
    frames, gaps, errors = [], [], ErrorCounts()
    for path in files:
        both = read_phones(path), read_phones(ours / path.name)
        count = round(max(phone.end for side in both for phone in side) / HOP)
        frames.append([frame_labels(side, HOP, count) for side in both])

        reference, hypothesis = ([p for p in side if p.label in PHONES] for side in both)
        edits = align([phone.label for phone in reference], [phone.label for phone in hypothesis])
        errors += ErrorCounts.of(edits)
        their_phones, our_phones = iter(reference), iter(hypothesis)
        for edit in edits:
            their_start = next(their_phones).start if edit.reference else 0
            our_start = next(our_phones).start if edit.hypothesis else 0
            if edit.kind == "correct":
                gaps.append(abs(their_start - our_start))

    truth, labels = np.concatenate(frames, axis=1)
    return {
        "utterances": len(files),
        "frames": float((truth == labels)[truth != UNLABELLED].mean()),
        "speech_frames": float((truth == labels)[truth > 0].mean()),
        "phones": errors.correct / errors.reference_length,
        "boundaries": float(np.mean(np.array(gaps) < TOLERANCE + 1e-6)),
    }
