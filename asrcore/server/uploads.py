"""Files that visitors send, and the recordings read from them, within the memory budget."""

from dataclasses import dataclass, field

from asrcore.server.budget import BUDGET, Budget, NoRoomError
from asrcore.sound.audio import MAX_SECONDS, SAMPLE_RATE, Recording, TooLongError, read_audio

_BYTES_PER_SECOND = 4 * SAMPLE_RATE  # float32
# A file's length is not known until it is read. Reserving the most for each would turn others away.
_RESERVED_SECONDS = (120, 600, 1800, 3600, MAX_SECONDS)


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes = field(repr=False)


def read_recording(content: bytes, name: str, budget: Budget = BUDGET) -> Recording:
    """Read a file's sound, and count it while it is held. Refuse it if there is no room."""
    for seconds in _RESERVED_SECONDS:
        wanted = seconds * _BYTES_PER_SECOND
        with budget.reserve(wanted) as granted:
            try:
                recording = read_audio(content, name, longest_seconds=granted / _BYTES_PER_SECOND)
            except TooLongError:
                if granted < wanted:
                    break
                if seconds == MAX_SECONDS:
                    raise
            else:
                budget.charge(recording, recording.samples.nbytes)
                return recording
    raise NoRoomError(name)
