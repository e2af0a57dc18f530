"""Whisper's decoder (Radford et al., 2023): a transformer that predicts the next token of the text.

Reading its weights takes longer than computing with them, so a pass over several tokens costs
little more than a pass over one. It therefore works on a tree of token sequences, and extends many
branches in one pass. Each token attends to its own ancestors only (Miao et al., 2024).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from asrcore.networks.whisper import HEAD_SIZE, Attention, WhisperFile, split_heads

MOST_POSITIONS = 448

Tokens = tuple[int, ...]


@dataclass
class LayerCache:
    """One layer's keys and values, each (1, heads, frames or nodes, HEAD_SIZE)."""

    sound_keys: Tensor
    sound_values: Tensor
    keys: Tensor
    values: Tensor
    questions: Tensor | None = None  # what the newest nodes asked of the sound


# Attribute names follow the published weights.
class DecoderLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.self_attn = Attention(width)
        self.encoder_attn_layer_norm = nn.LayerNorm(width)
        self.encoder_attn = Attention(width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, 4 * width)
        self.fc2 = nn.Linear(4 * width, width)

    def start(self, sound: Tensor) -> LayerCache:
        keys, values = self.encoder_attn.keys_and_values(sound)
        return LayerCache(keys.contiguous(), values.contiguous(), keys[:, :, :0], values[:, :, :0])

    def forward(self, x: Tensor, cache: LayerCache, ancestors: Tensor) -> Tensor:
        """Take (1, new nodes, width). `ancestors` is (new nodes, all nodes) of booleans."""
        text = self.self_attn_layer_norm(x)
        keys, values = self.self_attn.keys_and_values(text)
        cache.keys = torch.cat([cache.keys, keys], dim=2)
        cache.values = torch.cat([cache.values, values], dim=2)
        x = x + self.self_attn.attend(text, cache.keys, cache.values, ancestors)
        cache.questions = self.encoder_attn_layer_norm(x)
        x = x + self.encoder_attn.attend(cache.questions, cache.sound_keys, cache.sound_values)
        return x + self.fc2(gelu(self.fc1(self.final_layer_norm(x))))

    def cross_attention(self, cache: LayerCache) -> Tensor:
        """Return the weights of the last pass, (heads, nodes, frames). Its kernel keeps none."""
        queries = split_heads(self.encoder_attn.q_proj(cache.questions)).float()
        return (queries @ cache.sound_keys.float().mT * HEAD_SIZE**-0.5).softmax(dim=-1)[0]


class WhisperDecoder(nn.Module):
    """Scores only the tokens in `outputs`, since the output layer is half of all the weights."""

    def __init__(self, file: WhisperFile, outputs: Sequence[int]) -> None:
        super().__init__()
        self.embeddings = file.tensor("decoder.embed_tokens.weight")  # only looked up
        self.positions = file.tensor("decoder.embed_positions.weight")
        width = self.embeddings.shape[1]
        with torch.device("meta"):
            self.layers = nn.ModuleList(DecoderLayer(width) for _ in range(file.depth("decoder")))
            self.layer_norm, self.sound_norm = nn.LayerNorm(width), nn.LayerNorm(width)
            self.output = nn.Linear(width, len(outputs), bias=False)
        file.load(self.layers, "decoder.layers")
        file.load(self.layer_norm, "decoder.layer_norm")
        file.load(self.sound_norm, "encoder.layer_norm")
        self.output.weight = nn.Parameter(self.embeddings[list(outputs)], requires_grad=False)

    def start(self, encoded: Tensor) -> list[LayerCache]:
        """Take the encoder's last layer, (frames, width), and return each layer's view of it."""
        sound = self.sound_norm(encoded[None].to(self.sound_norm.weight))
        return [cast(DecoderLayer, layer).start(sound) for layer in self.layers]

    def forward(
        self, tokens: list[int], positions: list[int], caches: list[LayerCache], ancestors: Tensor
    ) -> Tensor:
        """Return the last layer's (tokens, width). `output` turns that into logits."""
        device = self.layer_norm.weight.device
        x = (self.embeddings[tokens] + self.positions[positions])[None].to(device)
        for layer, cache in zip(self.layers, caches, strict=True):
            x = layer(x, cache, ancestors.to(device))
        return self.layer_norm(x)[0]


class TokenTree:
    """The decoder at work on one piece of sound. It computes each sequence of tokens once."""

    def __init__(self, decoder: WhisperDecoder, encoded: Tensor) -> None:
        self.decoder, self.caches = decoder, decoder.start(encoded)
        self.logits: dict[Tokens, Tensor] = {}  # of the token that follows each sequence
        self._paths: dict[Tokens, list[int]] = {(): []}  # each sequence's nodes, from the root

    def grow(self, sequences: Sequence[Tokens]) -> None:
        """Add these sequences and all their beginnings, in one pass through the decoder."""
        new = []
        for sequence in sequences:
            known = len(sequence)
            while sequence[:known] not in self._paths:
                known -= 1
            for length in range(known + 1, len(sequence) + 1):
                node = len(self._paths) - 1
                self._paths[sequence[:length]] = [*self._paths[sequence[: length - 1]], node]
                new.append(sequence[:length])
        if not new:
            return
        ancestors = np.zeros((len(new), len(self._paths) - 1), bool)
        for row, sequence in zip(ancestors, new, strict=True):
            row[self._paths[sequence]] = True
        tokens, positions = [s[-1] for s in new], [len(s) - 1 for s in new]
        states = self.decoder(tokens, positions, self.caches, torch.from_numpy(ancestors))
        self.logits.update(zip(new, self.decoder.output(states), strict=True))

    def cross_attention(self) -> Tensor:
        """Return where the last `grow`'s nodes looked, as (layers, heads, nodes, frames)."""
        pairs = zip(self.decoder.layers, self.caches, strict=True)
        return torch.stack([cast(DecoderLayer, layer).cross_attention(c) for layer, c in pairs])
