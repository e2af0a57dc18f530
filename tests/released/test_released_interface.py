"""The commands and Python names that release f779d7f showed its users still work."""

import json
import re
import shlex
import shutil
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from conftest import EXAMPLES

from asrcore.cli import build_parser, main
from asrcore.sound.audio import read_audio, wav_bytes
from asrcore.store import SHIPPED

# Every option of every command, with each of its choices.
OPTIONS = {
    "app": "--host 0.0.0.0 --port 8501 --device cpu --server.sslCertFile cert.pem "
    "--server.sslKeyFile key.pem --server.headless true",
    "transcribe": "a.m4a b.mp4 --model bigru --decoder greedy --decoder beam --format text "
    "--format json --format csv --format srt --format vtt --format textgrid --out d --device cpu "
    "--beam-width 8 --language-weight 0.5 --language-model d --n-best 5 --words A --words-file f",
    "phonemes": "a.wav b.wav --model recnet --smoother elman-2 --correct none --correct rule "
    "--correct search --format text --format json --format textgrid --format csv --out d "
    "--device cpu",
    "listen": "--list-devices --input 2 --model bigru --live-model lstm --phonemes --seconds 60 "
    "--format text --format json --device cpu",
    "evaluate": "corpus --model a --model b --hypotheses f --decoder greedy --decoder beam "
    "--smoother hmm --correct none --correct rule --correct search --format text --format json "
    "--format csv --device cpu --save d --save --resume",
    "train": "bigru --train a b --train c --valid d --out e --set training.epochs=2 --device cpu",
    "models": "--format text --format json",
    "download": "dev-clean dev-other test-clean test-other train-clean-100 train-clean-360 "
    "train-other-500 whisper-encoder wav2vec2 whisper-tiny pocketsphinx --to d --mirror url",
    "lm": "books/ a.txt --out d --order 2 --order 5 --max-ngrams 9 --closed",
    "align": "a b --out d --jobs 4 --limit 9 --compare e",
}

# The manual's command lines, on one small clip, each with something that it must print or write.
# `app`, `listen` and `download` need a port, a microphone or a server, and are run elsewhere.
TINY = "--train clips.jsonl --valid clips.jsonl --set training.epochs=1"
SESSIONS = {
    "transcribe": [
        ("transcribe speech.wav --format srt", "-->"),
        ("transcribe speech.wav --model bigru --decoder greedy --format json", '"confidence"'),
        ("transcribe speech.wav --model recnet-tdnn", "little"),
        ("transcribe speech.wav --model bigru --format srt --out s --words 'A, B'", "s/speech.srt"),
        ("transcribe speech.wav --model bigru --n-best 5 --format json", '"alternatives"'),
        ("lm clips.jsonl --closed --out my-language-model", "3-grams"),
        ("transcribe speech.wav --model bigru --language-model my-language-model", "little boy"),
    ],
    "phonemes": [
        ("phonemes speech.wav --correct search --format json", '"phonemes"'),
        ("phonemes speech.wav --model recnet --smoother elman-2 --correct rule", "L"),
        ("phonemes speech.wav --format textgrid --out grids", "grids/speech.TextGrid"),
    ],
    "evaluate": [
        ("evaluate clips.jsonl --model bigru --model gru --format csv", "times_real_time"),
        ("evaluate clips.jsonl --hypotheses mine.csv --format json", '"wer": 0.1'),
        ("evaluate clips.jsonl --model recnet --smoother hmm --correct rule", "recnet"),
        ("evaluate clips.jsonl --model bigru --decoder greedy --save saved", "WER"),
        ("evaluate clips.jsonl --model bigru --decoder greedy --save saved --resume", "WER"),
        ("models", "bigru"),
    ],
    "train": [
        (f"train bigru {TINY} --set network.units=8 --out my-model", "my-model/config.json"),
        ("evaluate clips.jsonl --model my-model --decoder greedy", "my-model"),
        (f"train paper {TINY} --set network.units=8 --set network.cell=lstm --out p", "p"),
        (f"train pprnn-15 {TINY} --set task.random_words=500 --set task.vocabulary=4 --out f", "f"),
    ],
    "align": [
        ("align clips.jsonl --out labels --jobs 1", "labels/speech.TextGrid"),
        (f"train recnet {TINY} --set task.alignments=labels --set network.units=8 --out r", "r"),
        (f"train elman-1 {TINY} --set task.alignments=labels --set task.model=r --out e", "e"),
        ("evaluate clips.jsonl --model pocketsphinx", "pocketsphinx"),
    ],
}
RECIPES = (
    "srnn lstm gru bisrnn bilstm bigru paper conv-rnn whisper-rnn recnet recnet-tdnn elman-1 "
    "elman-2 elman-ahead pprnn pprnn-lstm pprnn-15 pprnn-100 pprnn-1000 phrases"
)


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    """Work in a folder with the files that the manual names."""
    monkeypatch.chdir(tmp_path)
    samples = read_audio(EXAMPLES / "morning.flac").samples
    for name in ("speech.wav", "talk.wav"):
        Path(name).write_bytes(wav_bytes(samples))
    text = "the little boy will see his friends in the morning"
    Path("clips.jsonl").write_text(json.dumps({"audio_filepath": "speech.wav", "text": text}))
    Path("mine.csv").write_text(f"file,hypothesis\nspeech.wav,{text.replace('boy', 'toy')}\n")
    return samples


@pytest.mark.parametrize("command", OPTIONS)
def test_every_option_is_still_understood(command):
    assert build_parser(command).parse_args([command, *OPTIONS[command].split()]).run


@pytest.mark.parametrize("session", SESSIONS)
def test_the_manuals_commands_run(session, capsys):
    if session == "align":
        pytest.importorskip("pocketsphinx")
    for line, expected in SESSIONS[session]:
        arguments = shlex.split(line)
        assert main(arguments) == 0, line
        printed = capsys.readouterr().out
        if "--out" in arguments and arguments[0] != "lm":
            assert Path(expected).exists(), line
        else:
            assert expected in printed, line


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("python", "little boy"),
        ("decoding", "little boy"),
        ("live", "['The little"),
        ("scoring", ""),
    ],
)
def test_the_manuals_python_examples_run(page, expected, samples, capsys):
    shutil.copytree(SHIPPED / "scores" / "test-clean", "trained/scores/test-clean")
    examples = Path(__file__).with_name("examples.md").read_text(encoding="utf-8")
    section = examples.split(f"\n# {page}.md\n")[1].split("\n# ")[0]
    code = "\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL))
    assert "import" in code
    exec(code, {"chunks": np.array_split(samples, 10)})
    assert expected in capsys.readouterr().out


def test_the_names_in_the_manuals_prose_work(samples):
    recording = resolve_name("asrcore.sound.audio.Recording")(samples)
    model = resolve_name("asrcore.recognition.models.load_recogniser")("bigru")
    assert "little" in model.transcribe(recording).text
    assert list(model.network.parameters())
    settings = "width margin language_weight word_bonus unknown_penalty letter_share temperature"
    for setting in f"{settings} calibration early late n_best".split():
        getattr(model.beam, setting)
    assert resolve_name("asrcore.language.normaliser.normalise")("Well-known!") == "well known"
    with pytest.raises(resolve_name("asrcore.errors.InputError")):
        read_audio("absent.wav")
    for name in RECIPES.split():
        assert resolve_name("asrcore.training.recipe.read_recipe")(name)["task"]["kind"]
