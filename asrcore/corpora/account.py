"""The account of reading a corpus: what was found, what is used, and what was left out and why."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Account:
    """What became of a corpus's utterances. `Corpus.without` adds to it."""

    name: str
    layout: str  # such as "Kaldi" or "table test.tsv"; empty for a corpus made in code
    used: int
    # A reason for each utterance id, or for each file that never became an utterance. It is a
    # cause that many may share, and then perhaps a colon and this one's details.
    left_out: Mapping[str, str]
    notes: tuple[str, ...]  # on choices that the reader made, such as which split to take

    @property
    def found(self) -> int:
        return self.used + len(self.left_out)

    def lines(self, most_details: int = 5) -> list[str]:
        """Return the account as plain text: a summary, the notes, and then what was left out.

        Of each cause, up to `most_details` utterances that have details get a line to themselves.
        """
        count = f"{self.used:,} of {self.found:,}" if self.left_out else f"{self.used:,}"
        layout = f" ({self.layout})" if self.layout else ""
        lines = [f"{self.name}: using {count} utterance{'' if self.found == 1 else 's'}{layout}"]
        lines += self.notes

        by_cause: dict[str, dict[str, str]] = defaultdict(dict)
        for key, reason in self.left_out.items():
            cause, _, details = reason.partition(": ")
            by_cause[cause][key] = details
        for cause, details_by_key in by_cause.items():
            detailed = [key for key, details in details_by_key.items() if details][:most_details]
            lines += [f"left out {key} ({cause}): {details_by_key.pop(key)}" for key in detailed]
            if rest := list(details_by_key):
                more = " more" if detailed else ""
                lines.append(f"left out {len(rest):,}{more} ({cause}): {abridged(rest)}")
        return lines


def abridged(names: Sequence[str], shown: int = 5) -> str:
    """Return the first few names, and the number of the others."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
