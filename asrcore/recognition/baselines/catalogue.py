"""The outside models that have a name. Importing this module loads none of them.

They are the baselines, the models that the host has added, and folders from `save_pretrained`
that lie among the user's own models.
"""

from itertools import chain, count
from pathlib import Path

from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.pretrained import WHISPER, WHISPER_HOURS, WHISPER_MEGABYTES
from asrcore.recognition.baselines.outside import OutsideModel, SphinxModel, TransformersModel
from asrcore.store import home, is_from_transformers, model_paths

ADDED = "outside-models.tsv"  # in ASRCORE_HOME: on each line a name, and OWNER/NAME or a folder

BASELINES: dict[str, OutsideModel] = {
    baseline.name: baseline
    for baseline in (
        SphinxModel(
            name="pocketsphinx",
            summary="outside baseline, CMU's GMM-HMM",
            parameters=2_387_712,  # 42 × 3 × 128 Gaussians of 13, and 5,126 × 3 × 128 weights
            megabytes=37,
        ),
        TransformersModel(
            name="wav2vec2",
            source="facebook/wav2vec2-base-960h",
            summary="outside baseline, Meta's transformer with CTC",
            parameters=94_395_552,
            megabytes=378,
            hours=960,
            language="en",
        ),
        TransformersModel(
            name="whisper-tiny",
            source="openai/whisper-tiny",
            summary="outside baseline, OpenAI's smallest Whisper",
            parameters=37_760_640,
            megabytes=151,
            hours=WHISPER_HOURS,
            language="en",
        ),
        TransformersModel(
            name="whisper-base",
            source=WHISPER,
            summary="outside baseline, the Whisper that whisper-rnn is built on",
            parameters=72_593_920,
            megabytes=WHISPER_MEGABYTES,
            hours=WHISPER_HOURS,
            language="en",
        ),
        TransformersModel(
            name="parakeet",
            source="nvidia/parakeet-ctc-0.6b",
            summary="outside baseline, NVIDIA's conformer with CTC over subwords",
            parameters=608_848_921,
            megabytes=2436,
            hours=64_000,
            language="en",
            packages=("transformers", "librosa"),
        ),
    )
}


def outside_names() -> list[str]:
    """Return the names of the baselines, and then of the user's own outside models."""
    return list(dict.fromkeys([*BASELINES, *_user_sources()]))


def named_model(name: str) -> OutsideModel | None:
    if name in BASELINES:
        return BASELINES[name]
    source = _user_sources().get(name)
    return TransformersModel.at(source, name) if source else None


def added_sources() -> dict[str, str | Path]:
    """Return the source of each model that the host has added, by its name."""
    file = home() / ADDED
    lines = file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else []
    rows = (line.partition("\t") for line in lines)
    return {name: Path(at) if Path(at).is_absolute() else at for name, _, at in rows if at}


def add_model(model: TransformersModel) -> str:
    """Download a model if need be, list it from now on, and return the name that it has."""
    if not str(model.source).isprintable():
        raise InputError("a model's path cannot hold tabs or line breaks")
    model.fetch()
    for name, source in _user_sources().items():
        if source == model.source:
            return name
    if model.name in BASELINES and not isinstance(model.source, Path):
        return model.name
    taken = {*outside_names(), *(path.name for path in model_paths())}
    names = chain([model.name], (f"{model.name}-{number}" for number in count(2)))
    name = next(name for name in names if name not in taken)
    _save(added_sources() | {name: model.source})
    return name


def remove_model(name: str) -> None:
    """Take an added model off the lists. Its files stay where they are."""
    sources = added_sources()
    if not sources.pop(name, None):
        raise InputError(f"{name}: no model was added under this name")
    _save(sources)


def _user_sources() -> dict[str, str | Path]:
    """Return the user's outside models. A network of ours keeps its name from any of them."""
    folders = filter(is_from_transformers, sorted((home() / "models").absolute().glob("*")))
    sources = added_sources() | {folder.name: folder for folder in folders}
    ours = {path.name for path in model_paths()} if sources else ()
    return {name: source for name, source in sources.items() if name not in ours}


def _save(sources: dict[str, str | Path]) -> None:
    home().mkdir(parents=True, exist_ok=True)
    lines = (f"{name}\t{source}\n" for name, source in sources.items())
    write_whole(home() / ADDED, "".join(lines).encode())
