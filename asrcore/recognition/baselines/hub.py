"""Find a model of the Hugging Face hub in the local cache, or ask the hub what it would take."""

import re
from contextlib import suppress

from asrcore.errors import InputError
from asrcore.pretrained import REVISIONS, HubFiles
from asrcore.recognition.baselines.checkpoint import (
    SMALL_FILES,
    Checkpoint,
    open_checkpoint,
    read_layout,
)
from asrcore.store import CONFIG

_REPOSITORY = re.compile(r"\w([\w.-]*\w)?/\w([\w.-]*\w)?", re.ASCII)
_PATIENCE_SECONDS = 15


def is_repository(name: str) -> bool:
    """Return whether a name has the form OWNER/NAME."""
    return bool(_REPOSITORY.fullmatch(name)) and "--" not in name and ".." not in name


def find_cached(repository: str) -> Checkpoint | None:
    """Return the model if all of it is in the hub's cache. Never touches the network."""
    if folder := HubFiles(repository, (CONFIG,)).find():
        with suppress(InputError):  # another program may have fetched only some of its files
            return open_checkpoint(folder)
    return None


def files_to_fetch(repository: str) -> HubFiles:
    """Ask the hub for the model's files, and refuse a model that could not be run.

    Only its settings are downloaded for this.
    """
    files = _list_files(repository)
    try:
        layout = read_layout(files, lambda file: HubFiles(repository, (file,)).download() / file)
    except InputError as error:
        raise InputError(f"{repository}: {error}") from error
    # The weights come last, so a download that was cut short never looks complete.
    return HubFiles(repository, (*sorted(SMALL_FILES & files), *layout.weights))


def _list_files(repository: str) -> set[str]:
    import huggingface_hub
    from huggingface_hub.errors import HfHubHTTPError

    revision = REVISIONS.get(repository)
    try:
        info = huggingface_hub.model_info(repository, revision=revision, timeout=_PATIENCE_SECONDS)
    except Exception as error:  # the hub's client lets its HTTP library's own errors through
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
        if status in (401, 403, 404):
            cause = "no such folder here, and no public model of that name on huggingface.co"
        else:
            cause = (
                "not on this machine, and huggingface.co cannot be reached; "
                f"if the name is right, run when online: asrcore download {repository}"
            )
        raise InputError(f"{repository}: {cause}") from error
    return {file.rfilename for file in info.siblings or ()}
