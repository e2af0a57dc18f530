import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from asrcore.networks.build import build_front_end, build_network
from asrcore.networks.layers import Padding, Recurrent
from asrcore.recognition.models import PAPER_MODELS
from asrcore.training.recipe import read_recipe, recipe_names

CTC_RECIPES = [
    name
    for name in recipe_names()
    if read_recipe(name)["task"]["kind"] == "ctc" and read_recipe(name)["network"].get("kind")
]
LENGTHS = torch.tensor([61, 33, 47, 9])
DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def small(name):
    table = read_recipe(name, ["network.units=12", "network.dropout=0.0"])["network"]
    return build_network(table, inputs=16, outputs=29)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CTC_RECIPES)
def test_an_utterance_does_not_depend_on_its_batch(name, device):
    network = build_network(read_recipe(name)["network"], inputs=16, outputs=29).to(device).eval()
    features = torch.randn(4, 61, 16, device=device)
    together = network(features, LENGTHS)
    for row, length in enumerate(LENGTHS):
        alone = network(features[row : row + 1, :length], length[None])
        for head, log_probs in alone.heads.items():
            real = together.heads[head][row, : together.lengths[row]]
            torch.testing.assert_close(
                real, log_probs[0], atol=1e-4 if device == "cpu" else 1e-2, rtol=0
            )


@pytest.mark.parametrize("name", ["bigru", "conv-rnn", "whisper-rnn", "stream-rnn"])
def test_padding_stays_out_of_training_too(name):
    network, features = small(name).train(), torch.randn(4, 61, 16)
    junk = torch.cat([features, torch.zeros(4, 20, 16)], dim=1)
    junk[torch.arange(81) >= LENGTHS[:, None]] = 50
    clean, padded = network(features, LENGTHS), network(junk, LENGTHS)
    for row, steps in enumerate(clean.lengths):
        pair = (output.heads["letters"][row, :steps] for output in (clean, padded))
        torch.testing.assert_close(*pair, atol=1e-4, rtol=0)


def test_both_directions_equal_torchs_packed_layer():
    ours, theirs = Recurrent("gru", 5, 7, True), torch.nn.GRU(5, 7, bidirectional=True)
    backwards = {f"{key}_reverse": value for key, value in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | backwards)
    x = torch.randn(4, 61, 5)
    packed, _ = theirs(pack_padded_sequence(x, LENGTHS, batch_first=True, enforce_sorted=False))
    padding = Padding(LENGTHS, x)
    both = torch.cat(ours(x, padding)[0], dim=2) * padding.real[:, :, None]
    torch.testing.assert_close(both, pad_packed_sequence(packed, batch_first=True)[0])


@pytest.mark.parametrize("name", ["srnn", "lstm", "gru", "stream-rnn"])
@pytest.mark.parametrize("chunk", [1, 2, 7])
def test_one_direction_networks_stream(name, chunk):
    network, features = small(name).eval(), torch.randn(1, 40, 16)
    state, pieces = None, []
    for part in features.split(chunk, dim=1):
        heads, _, state = network(part, state=state)
        pieces.append(heads["letters"])
    torch.testing.assert_close(torch.cat(pieces, dim=1), network(features).heads["letters"])


def test_stream_rnn_is_small_and_looks_155_ms_ahead():
    recipe = read_recipe("stream-rnn")
    front_end = build_front_end(recipe["features"])
    network = build_network(recipe["network"], inputs=front_end.width, outputs=29).eval()
    assert sum(weights.numel() for weights in network.parameters()) <= 6_500_000

    wave, step = torch.randn(1, 16_000), 21  # the earlier of two steps that are given together
    limit = step * 320 + 155 * 16
    waves = wave.repeat(3, 1)
    waves[1, limit:] = 30 * torch.randn(16_000 - limit)
    waves[2, limit - 160 :] = 30 * torch.randn(16_160 - limit)
    heads = network(front_end(waves), front_end.frames(torch.full((3,), 16_000))).heads
    for same, changed_after, changed_within in heads.values():
        torch.testing.assert_close(changed_after[: step + 2], same[: step + 2], atol=1e-6, rtol=0)
        assert (changed_within[step] - same[step]).abs().max() > 1e-5


def test_the_six_recipes_differ_only_in_cell_direction_and_the_cells_rate():
    recipes = [read_recipe(name) for name in PAPER_MODELS]
    rates = {(r["network"]["cell"], r["training"].pop("learning_rate")) for r in recipes}
    assert len(rates) == 3
    kinds = {(r["network"].pop("cell"), r["network"].pop("bidirectional")) for r in recipes}
    assert len(kinds) == 6
    assert all(recipe == recipes[0] for recipe in recipes)
    assert (recipes[0]["network"]["layers"], recipes[0]["network"]["units"]) == (3, 200)


def test_the_encoder_equals_whispers_own(tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {"d_model": 128, "encoder_layers": 2, "encoder_attention_heads": 2}
    config = transformers.WhisperConfig(
        **sizes, encoder_ffn_dim=512, decoder_layers=1, decoder_attention_heads=2, init_std=0.1
    )
    config.max_source_positions = 50
    whisper = transformers.WhisperForConditionalGeneration(config).eval()
    whisper.save_pretrained(tmp_path)
    front_end = build_front_end({"kind": "whisper", "encoder": str(tmp_path), "layers": 2})

    log_mel, theirs = torch.randn(1, 100, 80), whisper.model.encoder
    ours = theirs.layer_norm(front_end.encoder(log_mel, torch.tensor([100]))[-1])
    expected = theirs(log_mel.transpose(1, 2)).last_hidden_state
    torch.testing.assert_close(ours, expected, atol=1e-3, rtol=0)

    waves, lengths = 0.1 * torch.randn(2, 9000), torch.tensor([9000, 5555])
    alone = front_end(3 * waves[1:, :5555] + 0.2, lengths[1:])[0]
    assert len(alone) == front_end.frames(lengths)[1]
    torch.testing.assert_close(front_end(waves, lengths)[1, : len(alone)], alone, atol=1e-3, rtol=0)
