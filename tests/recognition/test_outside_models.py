"""A user's own Hugging Face models, from a folder or from a stand-in for the hub."""

import json
import shutil
from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from huggingface_hub.errors import HfHubHTTPError
from tiny_hub_models import (
    byte_subwords,
    save_english_whisper,
    save_subword_ctc,
    save_wav2vec2,
    transformers,
)

from asrcore.cli import main
from asrcore.corpora.examples import example_clips
from asrcore.errors import InputError
from asrcore.evaluation.recognise import letter_loss
from asrcore.evaluation.systems import describe
from asrcore.figures.ctc_panels import posteriors, symbols_to_draw
from asrcore.recognition.alignment.reference import align_text
from asrcore.recognition.baselines.catalogue import outside_names
from asrcore.recognition.interfaces import AcousticModel
from asrcore.recognition.models import load_recogniser, model_info
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.store import model_folders

CLIP = example_clips()[0]
SPEECH = CLIP.read()
CYRILLIC = [*"абвгдеёжзиймнопрт", "|", "<unk>", "<pad>"]


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """A hub that serves the folders under `hub.folder`, with an empty cache and an empty home."""
    hub = SimpleNamespace(folder=tmp_path / "hub", asked=[], downloaded=[], online=True)

    def list_files(repository, **_):
        hub.asked.append(repository)
        if not hub.online:
            raise ConnectionError
        if not (hub.folder / repository).is_dir():
            response = SimpleNamespace(status_code=404, headers={}, request=None)
            raise HfHubHTTPError("not found", response=response)
        files = (hub.folder / repository).iterdir()
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=file.name) for file in files])

    def download(repository, file, revision):
        hub.downloaded.append(file)
        cached = tmp_path / "cache" / f"models--{repository.replace('/', '--')}"
        for folder in ("refs", f"snapshots/{'a' * 40}"):
            (cached / folder).mkdir(parents=True, exist_ok=True)
        (cached / "refs" / "main").write_text("a" * 40)
        return shutil.copy(hub.folder / repository / file, cached / "snapshots" / ("a" * 40))

    def metadata(url):
        return SimpleNamespace(size=7e6 if url.endswith(".safetensors") else 0)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.model_info", list_files)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", metadata)
    monkeypatch.setattr("asrcore.recognition.baselines.ctc.has_bfloat16", lambda device: False)
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return hub


def edit_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("save", "text", "unit"),
    [
        (save_wav2vec2, "the little boy", "letters"),
        (lambda folder: save_wav2vec2(folder, CYRILLIC), "мой ёж", "letters"),
        (save_subword_ctc, "the little ёж listens", "subwords"),
    ],
)
def test_a_ctc_model_agrees_with_transformers(tmp_path, save, text, unit):
    folder = save(tmp_path / "mine")
    model = load_recogniser(folder, "cpu")
    assert isinstance(model, AcousticModel) and (model.hop, model.alphabet.unit) == (0.04, unit)
    emissions = model.emit(SPEECH)

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForCTC.from_pretrained(folder)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    with torch.no_grad():
        inputs = extractor(SPEECH.samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        chances = network(**inputs).logits[0].softmax(1)
    # These tokens write nothing, as the blank does.
    blank, vocabulary = tokenizer.pad_token_id, tokenizer.get_vocab()
    silent = [vocabulary[token] for token in ("<s>", "</s>", "<unk>", "_") if token in vocabulary]
    silent = [unit for unit in silent if unit < chances.shape[1]]
    chances[:, blank] += chances[:, silent].sum(1)
    chances[:, silent] = 0

    units = [unit for unit, _ in groupby(chances.argmax(1).tolist()) if unit != blank]
    expected = tokenizer.decode(units, group_tokens=False).lower()
    assert model.transcribe(SPEECH).text.lower().split() == expected.split() != []

    typed = text.upper() if "A" in tokenizer.get_vocab() and unit == "letters" else text
    target = torch.tensor(tokenizer.encode(typed, add_special_tokens=False))
    lengths = (len(chances),), (len(target),)
    loss = torch.nn.functional.ctc_loss(chances.log(), target, *lengths, blank, "sum")
    assert letter_loss(emissions, text) == pytest.approx(loss.item(), rel=1e-3)
    assert [word.word for word in align_text(emissions, text).words] == text.split()


def test_a_long_recording_is_run_in_pieces_on_one_time_axis(tmp_path):
    model = load_recogniser(save_wav2vec2(tmp_path / "mine"), "cpu")
    hiss = np.random.default_rng(0).normal(0, 0.001, 65 * SAMPLE_RATE).astype(np.float32)
    recording = Recording(np.concatenate([hiss, SPEECH.samples]))
    emissions = model.emit(recording)
    assert len(emissions.cuts) >= 2
    assert len(emissions.log_probs) * model.hop == pytest.approx(recording.duration, abs=0.04)
    for transcript in (model.decode(emissions), model.transcribe(recording)):
        assert transcript.words[0].start >= emissions.cuts[-1] * model.hop
        assert transcript.words[-1].end > 65


def test_only_the_subwords_that_matter_are_drawn(tmp_path):
    emissions = load_recogniser(save_subword_ctc(tmp_path / "mine"), "cpu").emit(SPEECH)
    forced = align_text(emissions, "the little boy").path
    shown = symbols_to_draw(emissions, forced)
    assert len(emissions.labels) == len(byte_subwords().get_vocab())  # the blank takes "_"
    assert {0, *forced} <= set(shown) and len(shown) <= 60 < len(emissions.labels)
    panel = posteriors(emissions, forced=forced)
    assert "␣little" in [panel.yaxis["ticktext"][row] for row in panel.traces[1]["y"]]


def test_an_english_only_whisper_is_not_told_a_language(tmp_path):
    folder = save_english_whisper(tmp_path / "mine")
    model = load_recogniser(folder, "cpu", "en")
    transcript = model.transcribe(SPEECH)
    assert transcript.words and model.texts([SPEECH]) == [transcript.text]
    with pytest.raises(InputError, match="does not know the language nl"):
        load_recogniser(folder, "cpu", "nl")


def only_pickles(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")


def pickled_shards(folder):
    only_pickles(folder)
    index = {"weight_map": {"lm_head.weight": "pytorch_model.bin"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (only_pickles, "weights are pickles"),
        (pickled_shards, "weights are pickles"),
        (lambda f: edit_config(f, transformers_weights="adapter_model.bin"), "other weights"),
        (lambda f: edit_config(f, auto_map={"AutoModel": "own.Model"}), "code of its own"),
        (lambda f: edit_config(f, architectures=["BertModel"]), "it is a BertModel"),
        (lambda f: (f / "vocab.json").unlink(), "lacks its tokenizer"),
    ],
)
def test_what_cannot_be_run_is_refused_before_its_weights_are_fetched(hub, spoil, cause):
    folder = save_wav2vec2(hub.folder / "owner" / "model")
    spoil(folder)
    for name in (folder, "owner/model"):
        with pytest.raises(InputError, match=cause):
            load_recogniser(name)
    assert all(file.endswith(".json") for file in hub.downloaded)


def test_weights_that_do_not_fill_the_network_are_refused(tmp_path):
    folder = save_wav2vec2(tmp_path / "mine")
    edit_config(folder, num_hidden_layers=2)
    with pytest.raises(InputError, match="mine cannot be run: its weights lack"):
        load_recogniser(folder)


def test_a_hub_model_is_sized_fetched_once_and_then_needs_no_network(hub, capsys):
    folder = save_wav2vec2(hub.folder / "owner" / "model", max_shard_size="12KB")
    (folder / "pytorch_model.bin").write_bytes(b"")
    shards = len(list(folder.glob("*.safetensors")))
    assert shards > 1 and "asrcore download owner/model" in model_info("owner/model").missing()
    assert not hub.asked
    command = ["transcribe", str(CLIP.audio), "--model", "owner/model"]
    assert main(command) == 0
    first = capsys.readouterr()
    assert f"downloading owner/model from huggingface.co: {7 * shards} MB" in first.err
    assert "pytorch_model.bin" not in hub.downloaded
    hub.online = False
    assert main(command) == 0
    assert (
        capsys.readouterr().out
        == first.out
        == load_recogniser(folder).transcribe(SPEECH).text + "\n"
    )


@pytest.mark.parametrize("name", ["runs/bset", "./mine", "/no/such", "a/b/c", "wav2vec"])
def test_a_mistyped_path_or_name_never_reaches_the_hub(tmp_path, hub, name):
    (tmp_path / "runs").mkdir()
    with pytest.raises(InputError, match="model folder"):
        load_recogniser(name)
    assert not hub.asked


def test_an_unknown_repository_is_told_from_being_offline(hub):
    with pytest.raises(InputError, match="no such folder here, and no public model"):
        load_recogniser("owner/absent")
    hub.online = False
    with pytest.raises(InputError, match=r"cannot be reached.*asrcore download facebook/wav2vec2"):
        load_recogniser("wav2vec2")


def test_an_added_model_is_listed_until_it_is_removed(tmp_path, capsys):
    folder = save_wav2vec2(tmp_path / "runs" / "bigru")
    for _ in range(2):
        assert main(["models", "--add", "runs/bigru/"]) == 0
    assert [name for name in outside_names() if "bigru" in name] == ["bigru-2"]
    assert model_info("bigru").folder and load_recogniser("bigru-2").name == "bigru-2"
    before = describe("bigru-2", "greedy").fingerprint
    edit_config(folder, layerdrop=0.25)
    assert describe("bigru-2", "greedy").fingerprint != before

    folder.rename(tmp_path / "moved")
    assert main(["models"]) == 0
    assert "bigru-2 cannot be run: its folder is gone" in capsys.readouterr().out
    assert main(["models", "--remove", "bigru-2"]) == 0
    assert "bigru-2" not in outside_names()


def test_a_saved_folder_among_the_users_models_is_not_called_damaged(tmp_path):
    save_wav2vec2(tmp_path / "home" / "models" / "mine")
    assert not model_folders()[1]
    assert "mine" in outside_names() and not model_info("mine").missing()


def test_the_host_adds_a_model_on_compare_after_seeing_its_size(hub, run_page):
    save_subword_ctc(hub.folder / "owner" / "model")
    page = "pages/listen/compare.py"
    assert "model-to-add" not in [box.key for box in run_page(page, False, models=[]).text_input]
    app = run_page(page, models=[])
    app.text_input(key="model-to-add").set_value("https://huggingface.co/owner/model").run()
    assert any("a download of 7 MB" in caption.value for caption in app.caption)
    assert "model.safetensors" not in hub.downloaded
    app.button(key="add-model").click().run()
    assert not app.exception
    assert app.dataframe[0].value["model"].tolist() == ["owner/model"]
    assert not run_page("pages/listen/transcribe.py", False, model="owner/model").error

    app = run_page(page, models=["owner/model"])
    app.button(key="remove-model-owner/model").click().run()
    assert not app.exception and not app.multiselect(key="models").value
    assert "owner/model" not in outside_names()
