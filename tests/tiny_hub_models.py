"""Tiny Hugging Face models with random weights, saved as users save theirs."""

import json
from string import ascii_uppercase

import pytest
import torch

transformers = pytest.importorskip("transformers")

LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *ascii_uppercase, "'"]
SENTENCES = ["the little boy ran down to the river", "she listens to the morning rain"]


def save_wav2vec2(folder, tokens=LETTERS, **options):
    folder.mkdir(parents=True)
    vocabulary = folder / "vocab.json"
    vocabulary.write_text(json.dumps({token: unit for unit, token in enumerate(tokens)}))
    transformers.Wav2Vec2CTCTokenizer(str(vocabulary)).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    config = transformers.Wav2Vec2Config(
        vocab_size=len(tokens),
        pad_token_id=tokens.index("<pad>"),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        conv_dim=(8, 8, 8),
        conv_kernel=(20, 8, 8),
        conv_stride=(10, 8, 8),  # 40 ms
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
        initializer_range=0.5,
    )
    torch.manual_seed(0)
    transformers.Wav2Vec2ForCTC(config).save_pretrained(folder, **options)
    return folder


def byte_subwords():
    """Return a tokenizer over bytes, which spells a Cyrillic letter in two tokens."""
    from tokenizers import ByteLevelBPETokenizer

    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(SENTENCES, 300, min_frequency=1, show_progress=False)
    return tokenizer


def save_subword_ctc(folder):
    """Save a model whose blank is its last output."""
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=byte_subwords()._tokenizer, pad_token="<pad>"
    )
    save_wav2vec2(folder, tokenizer.convert_ids_to_tokens(list(range(len(tokenizer)))))
    for file in ("vocab.json", "added_tokens.json", "tokenizer_config.json"):
        (folder / file).unlink(missing_ok=True)
    tokenizer.save_pretrained(folder)
    return folder


def save_english_whisper(folder):
    """Save a Whisper with no languages and no alignment heads, as older fine-tuning left them."""
    folder.mkdir(parents=True)
    model = json.loads(byte_subwords().to_str())["model"]
    tokenizer = transformers.WhisperTokenizer(model["vocab"], list(map(tuple, model["merges"])))
    tokenizer.add_tokens(["<|startoftranscript|>", "<|notimestamps|>"], special_tokens=True)
    tokenizer.save_pretrained(folder)
    transformers.WhisperFeatureExtractor().save_pretrained(folder)
    end = tokenizer.eos_token_id
    config = transformers.WhisperConfig(
        vocab_size=len(tokenizer),
        d_model=8,
        max_target_positions=16,
        decoder_start_token_id=end + 1,
        begin_suppress_tokens=[end],
        suppress_tokens=[end + 1, end + 2],
        **{f"{name}_token_id": end for name in ("pad", "bos", "eos")},
        **{
            f"{side}_{size}": 2
            for side in ("encoder", "decoder")
            for size in ("layers", "attention_heads", "ffn_dim")
        },
    )
    torch.manual_seed(0)
    transformers.WhisperForConditionalGeneration(config).save_pretrained(folder)
    return folder
