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
    """Over the TextGrids under `theirs` that have a namesake in `ours`."""
    files = [path for path in sorted(theirs.rglob("*.TextGrid")) if (ours / path.name).exists()]
    if not files:
        raise InputError(f"{theirs}: no TextGrid there has the name of one in {ours}")
    frames, gaps, errors = [], [], ErrorCounts()
    for path in files:
        both = read_phones(path), read_phones(ours / path.name)
        count = round(max(phone.end for side in both for phone in side) / HOP)
        frames.append([frame_labels(side, HOP, count) for side in both])

        said, found = ([phone for phone in side if phone.label in PHONES] for side in both)
        edits = align([phone.label for phone in said], [phone.label for phone in found])
        errors += ErrorCounts.of(edits)
        next_said, next_found = iter(said), iter(found)
        for edit in edits:
            a = next(next_said) if edit.reference else None
            b = next(next_found) if edit.hypothesis else None
            if a and b and a.label == b.label:
                gaps.append(abs(a.start - b.start))

    truth, labels = np.concatenate(frames, axis=1)
    return {
        "utterances": len(files),
        "frames": float((truth == labels)[truth != UNLABELLED].mean()),
        "speech_frames": float((truth == labels)[truth > 0].mean()),
        "phones": errors.correct / errors.reference_length,
        "boundaries": float(np.mean(np.array(gaps) < TOLERANCE + 1e-6)),
    }
