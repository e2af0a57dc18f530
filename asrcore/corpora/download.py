"""Get LibriSpeech (Panayotov, Chen, Povey and Khudanpur; CC BY 4.0) from OpenSLR."""

import hashlib
import shutil
import tarfile
import zlib
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from filelock import FileLock, Timeout
from tqdm import tqdm

from asrcore.errors import InputError

OPENSLR = "https://www.openslr.org/resources/12"

_ATTEMPTS = 3  # in a row that bring nothing new
_PATIENCE = 60  # seconds without a byte
_CHUNK = 2**16
_BYTES = {"unit": "B", "unit_scale": True, "leave": False}


@dataclass(frozen=True)
class Subset:
    gigabytes: float  # roughly, packed or unpacked: FLAC does not compress
    sha256: str


SUBSETS = {
    "dev-clean": Subset(0.34, "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"),
    "dev-other": Subset(0.32, "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365"),
    "test-clean": Subset(0.35, "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"),
    "test-other": Subset(0.33, "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29"),
    "train-clean-100": Subset(
        6.4, "d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2"
    ),
    "train-clean-360": Subset(
        23, "146a56496217e96c14334a160df97fffedd6e0a04e66b9c5af0d40be3c792ecf"
    ),
    "train-other-500": Subset(
        31, "ddb22f27f96ec163645d53215559df6aa36515f26e01dd70798188350adcb6d2"
    ),
}


def download_subset(name: str, corpora: Path, mirror: str = OPENSLR) -> Path:
    """Put a subset in `corpora`/LibriSpeech, whole or not at all. A broken-off download resumes."""
    target, work = corpora / "LibriSpeech" / name, corpora / ".downloads"
    if target.is_dir() and any(target.iterdir()):
        return target
    if not mirror.startswith(("https://", "http://")):
        raise InputError(f"{mirror}: a mirror's address starts with https:// or http://")
    subset, archive = SUBSETS[name], work / f"{name}.tar.gz"
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / f"{name}.lock", timeout=0):
            needed = 2.1e9 * subset.gigabytes - _size(archive)
            if needed > shutil.disk_usage(work).free:
                raise InputError(f"{name}: needs {needed / 1e9:.1f} GB of free space in {corpora}")
            _fetch(f"{mirror.rstrip('/')}/{archive.name}", archive, int(2e9 * subset.gigabytes))
            _check(archive, subset.sha256)
            _unpack(archive, work / name, target)
            archive.unlink()
    except Timeout:
        raise InputError(f"{name}: another process is downloading it") from None
    return target


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _fetch(url: str, archive: Path, most: int) -> None:
    failures, furthest = 0, _size(archive)
    while True:
        try:
            return _fetch_the_rest(url, archive, most)
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code == 416:
                return None  # nothing lies beyond what we have
            failures = 0 if _size(archive) > furthest else failures + 1
            furthest = max(furthest, _size(archive))
            if failures == _ATTEMPTS:
                cause = error.reason if isinstance(error, URLError) else error
                raise InputError(f"{url}: {cause}; the same command resumes") from error


def _fetch_the_rest(url: str, archive: Path, most: int) -> None:
    request = Request(url, headers={"Range": f"bytes={_size(archive)}-"})
    with urlopen(request, timeout=_PATIENCE) as response:
        have = _size(archive) if response.status == 206 else 0  # a server may ignore the range
        total = response.length and have + response.length
        with (
            open(archive, "ab" if have else "wb") as file,
            tqdm(desc=archive.name, total=total, initial=have, **_BYTES) as bar,
        ):
            while have <= most and (chunk := response.read(_CHUNK)):
                have += file.write(chunk)
                bar.update(len(chunk))
        if total and have < min(total, most):
            raise ConnectionError("the connection broke off")


def _check(archive: Path, sha256: str) -> None:
    with open(archive, "rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != sha256:
        archive.unlink()
        raise InputError(f"{archive.name}: wrong checksum, so it was deleted; download it again")


def _unpack(archive: Path, draft: Path, target: Path) -> None:
    """Unpack plain files below `draft`, and then make the subset appear by one rename."""
    shutil.rmtree(draft, ignore_errors=True)
    try:
        with (
            open(archive, "rb") as file,
            tqdm.wrapattr(file, "read", _size(archive), desc="unpacking", leave=False) as counted,
            tarfile.open(fileobj=counted, mode="r|gz") as tar,
        ):
            for member in tar:
                path = (draft / member.name).resolve()
                is_plain = member.isfile() or member.isdir()
                if not is_plain or not path.is_relative_to(draft.resolve()):
                    raise InputError(f"{archive.name}: refused to unpack {member.name}")
                if content := tar.extractfile(member):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content.read())
        target.parent.mkdir(exist_ok=True)
        for notice in (draft / "LibriSpeech").glob("*.TXT"):  # the licence and the readers' names
            notice.replace(target.parent / notice.name)
        if target.is_dir():
            target.rmdir()
        (draft / "LibriSpeech" / target.name).rename(target)
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise InputError(f"{archive.name}: could not be unpacked ({error})") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
