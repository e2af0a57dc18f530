"""Files that visitors send, and the recordings read from them, within the memory budget."""

from dataclasses import dataclass, field
from threading import Event, Lock

from asrcore.server.budget import BUDGET, Budget, NoRoomError
from asrcore.sound.audio import MAX_SECONDS, SAMPLE_RATE, Recording, TooLongError, read_audio

_BYTES_PER_SECOND = 4 * SAMPLE_RATE  # float32
# A file's length is not known until it is read, so room is reserved in steps. Each lies a little
# above a round length, such as the hour of a lecture.
_RESERVED_SECONDS = (130, 660, 2000, 4000, 7500, MAX_SECONDS)

_reads_in_progress: set[Event] = set()  # each is set when its read ends
_second_try = Lock()


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes = field(repr=False)


def read_recording(content: bytes, name: str, budget: Budget = BUDGET) -> Recording:
    """Read a file's sound, and count it while it is held. Refuse it if there is no room."""
    ended = Event()
    _reads_in_progress.add(ended)
    try:
        return _read_if_room(content, name, budget)
    except NoRoomError:
        pass
    finally:
        _reads_in_progress.remove(ended)
        ended.set()
    # Other reads reserve more than they will keep, so there may be room once they have ended.
    with _second_try:
        for other in _reads_in_progress.copy():
            other.wait()
        return _read_if_room(content, name, budget)


def _read_if_room(content: bytes, name: str, budget: Budget) -> Recording:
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
