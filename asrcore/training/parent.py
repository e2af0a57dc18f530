"""Start a run from a trained model, its parent: from its network, weights and decoder."""

import hashlib
import json
import unicodedata
from pathlib import Path

import torch
from torch import Tensor

from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.language.alphabet import Alphabet
from asrcore.recognition import beam_settings
from asrcore.recognition.word_search import language_model
from asrcore.store import WEIGHTS, ModelFolder
from asrcore.training.recipe import RequestedRecipe, flatten, read_recipe, unflatten
from asrcore.training.tasks.task import Task

ADAPT, ADAPT_LANGUAGE = "adapt", "adapt-language"  # the recipes that take the parent's network
_TRANSDUCER_SETTINGS = ("task.transducer_weight", "task.next_letter_weight")
# The weights that have a part for every label, and the axis along which those lie.
_LABEL_AXES = {
    "letters.weight": 0,
    "letters.bias": 0,
    "transducer.output.weight": 0,
    "transducer.output.bias": 0,
    "transducer.predictor.recurrent.weight_ih_l0": 1,
}


def adapts(request: RequestedRecipe) -> bool:
    """Return whether the recipe leaves its features and network to a parent."""
    return request.shipped in (ADAPT, ADAPT_LANGUAGE)


def recipe_for_parent(
    request: RequestedRecipe, parent: ModelFolder | None, language: str | None
) -> RequestedRecipe:
    """Return an adapting recipe with the parent's features and network filled in.

    A new language has far more to learn than a new voice, so it gets a recipe of its own.
    """
    if parent is None:
        raise InputError("adapt needs a model to start from; add --from MODEL, such as conv-rnn")
    if parent.task != "ctc":
        raise InputError(f"{parent.name}: only a CTC network can be adapted, such as conv-rnn")
    if not parent.has_weights:
        raise InputError(f"{parent.name}: this folder holds training curves but no weights")
    is_new_language = language not in (None, Alphabet.of(parent).language)
    name = ADAPT_LANGUAGE if is_new_language else request.shipped
    given = flatten(read_recipe(name))
    for key, value in flatten(parent.recipe).items():
        if key.startswith(("features.", "network.")) or key in _TRANSDUCER_SETTINGS:
            given[key] = value
    own = request.own_settings
    inherited = {key: value for key, value in given.items() if key not in own}
    return RequestedRecipe(unflatten(given | own), name, inherited)


def inherit(task: Task, parent: ModelFolder) -> None:
    """Copy the parent's weights into the task's network, which may have further layers."""
    own = task.network.state_dict()
    given = {name: torch.from_numpy(weights) for name, weights in parent.weights().items()}
    alphabet = Alphabet.of(parent)
    if alphabet.labels != task.alphabet.labels:
        for name in given.keys() & own.keys() & _LABEL_AXES.keys():
            rows = given[name].float().movedim(_LABEL_AXES[name], 0)
            given[name] = _rows_for(task.alphabet, rows, alphabet).movedim(0, _LABEL_AXES[name])
    for name, weights in given.items():
        if name not in own or own[name].shape != weights.shape:
            raise InputError(f"{parent.name}: its {name} does not fit the recipe's network")
    task.network.load_state_dict(given, strict=False)
    # What the parent trained on is no fair test of its child either.
    task.trained_on += sorted(parent.trained_on() - set(task.trained_on))


def inherit_decoder(out: Path, parent: ModelFolder) -> None:
    """Copy the parent's beam settings and own language model, unless the child has its own.

    The parent's validation scores are not the child's, so they stay behind. So does the attention
    decoder's file: that decoder would write the text without what the child has learnt.
    """
    settings = parent.read_json(beam_settings.FILE, lambda saved: saved["settings"])
    if settings and not (out / beam_settings.FILE).exists():
        write_whole(out / beam_settings.FILE, json.dumps({"settings": settings}, indent=1).encode())
    ngram = parent.path / language_model.FILE
    if ngram.exists() and not (out / ngram.name).exists():
        write_whole(out / ngram.name, ngram.read_bytes())


def describe_parent(parent: ModelFolder) -> dict[str, object]:
    """Return what the child's config records of its parent."""
    return {
        "name": parent.name,
        "weights_sha256": hashlib.sha256((parent.path / WEIGHTS).read_bytes()).hexdigest(),
        "hours": parent.config["run"].get("hours"),
    }


def _rows_for(alphabet: Alphabet, rows: Tensor, parents: Alphabet) -> Tensor:
    """Return the parent's output rows, rearranged for another alphabet.

    A letter that the parent lacks starts as its bare form does (ä as a), or else as the mean of the
    parent's letters, which rises wherever some letter is due.
    """
    known = dict(zip(parents.labels, rows, strict=True))
    any_letter = rows[2:].mean(dim=0)
    chosen = []
    for label in alphabet.labels:
        bare = unicodedata.normalize("NFD", label)[0]
        if label in known:
            chosen.append(known[label])
        elif bare in known:
            chosen.append(torch.lerp(known[bare], any_letter, 0.2))  # so that "a" still wins
        else:
            chosen.append(any_letter)
    return torch.stack(chosen)
