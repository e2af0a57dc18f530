import json
import os
import subprocess
import sys
import wave
from base64 import b64decode, b64encode
from unittest.mock import patch

import numpy as np
import pytest
from live_models import random_model

from asrcore import cores
from asrcore.cli import main
from asrcore.errors import InputError
from asrcore.language.alphabet import Alphabet
from asrcore.language.error_rates import compare_texts
from asrcore.recognition.delft.smoother import ElmanSmoother
from asrcore.recognition.live import Listener, LiveModels, one_direction_models
from asrcore.recognition.models import load_recogniser
from asrcore.recognition.results import Transcript, Word
from asrcore.recognition.streaming import NetworkStream, SmootherStream
from asrcore.recognition.word_search.open_line import OpenLine
from asrcore.recognition.word_search.search import decode_words
from asrcore.server import take as takes
from asrcore.server.take import Message, Take
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio, to_pcm
from asrcore.sound.augment import degrade
from asrcore.sound.streams import PauseFinder, Resampler
from asrcore.store import ROOT

MORNING, LETTERS, RIVER = (
    read_audio(ROOT / "asrcore" / "examples" / f"{name}.flac").samples
    for name in ("morning", "letters", "river")
)
GAP = np.zeros(SAMPLE_RATE, np.float32)
TWO_LINES = np.concatenate([GAP, GAP, GAP, MORNING, GAP, LETTERS])
SMALL = "network.units=16"
LOSE_A_MESSAGE = """() => addEventListener("asr-live-reply", () => {
    const { send } = asrLiveWire;
    asrLiveWire.send = () => (asrLiveWire.send = send);
}, { once: true, capture: true })"""
CUT_THE_LINK = """() => {
    let wire = asrLiveWire;
    window.cut = true;
    Object.defineProperty(window, "asrLiveWire", {
        get: () => (cut ? { ...wire, send() {} } : wire),
        set: (next) => (wire = next),
    });
}"""


def chunks(samples, size):
    """Of one size, or of random ones, some of them empty."""
    sizes = np.random.default_rng(0).choice([0, 1, 159, 700, 5000], 999) if size is None else None
    edges = np.arange(size, len(samples), size) if size else sizes.cumsum()
    return np.split(samples, edges[edges < len(samples)])


class Stopwatch:
    """Stands for the best model: its one word says how long the sound was."""

    name = "stopwatch"

    def transcribe(self, recording):
        word = Word(str(len(recording.samples)), 0, recording.duration, 1)
        return Transcript(self.name, "none", recording.duration, (word,))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    letters = random_model(folder / "letters", "gru", SMALL).path
    (letters / "decoder.json").write_text('{"settings": {"width": 8, "word_bonus": 8}}')
    return LiveModels(
        load_recogniser(letters, "cpu"),
        Stopwatch(),
        load_recogniser(random_model(folder / "phones", "recnet", SMALL).path, "cpu"),
        ElmanSmoother(random_model(folder / "smoother", "elman-ahead")),
    )


@pytest.mark.parametrize(
    "recipe",
    [
        ("gru", SMALL),
        ("lstm", SMALL),
        ("stream-rnn", SMALL, "network.width=16"),
        ("recnet", SMALL),
        ("recnet-tdnn", "network.width=16"),
    ],
    ids=lambda recipe: recipe[0],
)
def test_a_stream_equals_the_whole_clip_for_any_chunk_size(recipe, tmp_path):
    model = load_recogniser(random_model(tmp_path / "model", *recipe).path, "cpu")
    clip = MORNING[:20_011]
    whole = model.emit(Recording(clip))
    for size in (333, 1600, 10**6, None):
        stream = NetworkStream(model)
        features, log_probs = zip(*map(stream.feed, chunks(clip, size)), strict=True)
        streamed = np.concatenate([*log_probs, stream.finish()])
        np.testing.assert_allclose(streamed, whole.log_probs, atol=2e-3)
        features = np.concatenate(features)
        np.testing.assert_allclose(features, whole.features.values[: len(features)], atol=2e-3)
    if whole.phoneme_log_probs is not None:
        phonemes = posteriors_of(model, clip)[1]
        np.testing.assert_allclose(phonemes, whole.phoneme_log_probs, atol=2e-3)


@pytest.mark.parametrize("recipe", ["elman-1", "elman-ahead"])
def test_streamed_smoothing_equals_the_whole_clip(recipe, models, tmp_path):
    smoother = ElmanSmoother(random_model(tmp_path / "smoother", recipe))
    emissions = models.phones.emit(Recording(MORNING))
    whole = smoother.smooth(emissions)
    assert len(set(whole)) > 1
    for size in (1, 3, 1000):
        stream = SmootherStream(smoother)
        labels = [*map(stream.feed, chunks(emissions.log_probs, size)), stream.finish()]
        assert np.concatenate(labels).tolist() == whole.tolist()


def test_a_bidirectional_network_is_refused(tmp_path):
    with pytest.raises(InputError, match="one-direction"):
        NetworkStream(load_recogniser(random_model(tmp_path / "two", "bigru", SMALL).path))


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100, 48_000])
def test_a_microphone_is_resampled_as_a_file_is(rate, tmp_path):
    with wave.open(str(tmp_path / "sound.wav"), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(to_pcm(MORNING).tobytes())
    resampler = Resampler(rate)
    streamed = np.concatenate([*map(resampler.feed, chunks(MORNING, None)), resampler.finish()])
    np.testing.assert_allclose(streamed, read_audio(tmp_path / "sound.wav").samples, atol=1e-4)


def utterances(samples, size=4000):
    finder = PauseFinder()
    found = [spoken for chunk in chunks(samples, size) for spoken in finder.feed(chunk)]
    return [(start, start + len(sound)) for start, sound in found + finder.finish()]


@pytest.mark.parametrize(("gain", "hiss"), [(1, 0), (0.01, 0), (1, 0.01)])
def test_lines_end_at_pauses_and_hold_all_the_speech(gain, hiss):
    noise = np.random.default_rng(0).normal(0, hiss, len(TWO_LINES)).astype(np.float32)
    (first, pause), (second, end) = utterances(gain * TWO_LINES + noise)
    spoken_until = 3 * len(GAP) + len(MORNING)
    assert len(GAP) <= first <= 3 * len(GAP)
    assert spoken_until - 4000 < pause <= second <= spoken_until + len(GAP)
    assert end == len(TWO_LINES)


def test_silence_hiss_and_clicks_make_no_line():
    hiss = np.random.default_rng(0).normal(0, 0.01, 8 * SAMPLE_RATE).astype(np.float32)
    hiss[::20_000] = 1
    assert utterances(hiss) == utterances(0 * hiss) == utterances(hiss[:0]) == []


def test_a_speaker_who_never_pauses_is_cut_without_a_gap():
    breathless = np.tile(MORNING[2000:-6000], 18)
    starts, ends = zip(*utterances(breathless), strict=True)
    assert (0, *ends) == (*starts, len(breathless))
    assert len(starts) > 2
    assert max(np.subtract(ends, starts)) <= 20 * SAMPLE_RATE


def test_lines_do_not_depend_on_the_chunks(models):
    results = []
    for size in (1100, 10**6, None):
        listener = Listener(models)
        frames = [listener.feed(chunk) for chunk in chunks(TWO_LINES, size)]
        frames.append(listener.feed(GAP[:0], last=True))
        lines = [(line.start, line.end, line.draft, line.final.result()) for line in listener.lines]
        results.append((lines, sum(len(part.phones) for part in frames)))
    assert results[0] == results[1] == results[2]
    lines, phones = results[0]
    assert phones == len(TWO_LINES) // 256
    assert len(lines) == 2
    for start, end, draft, final in lines:
        assert draft
        assert final.text == str(round((end - start) * SAMPLE_RATE))
        assert final.words[0].start == start


def posteriors_of(model, samples):
    stream, letters, phonemes = NetworkStream(model), [], []
    for step in (lambda: stream.feed(samples)[1], stream.finish):
        letters.append(step())
        phonemes.append(stream.phoneme_log_probs)
    return np.concatenate(letters), None if phonemes[0] is None else np.concatenate(phonemes)


def whole_text(model, letters, phonemes, steps):
    phonemes = None if phonemes is None else phonemes[steps]
    words, _ = decode_words(letters[steps], model.alphabet, model.hop, model.beam, phonemes)
    return " ".join(word.word for word in words)


@pytest.mark.parametrize("size", [1100, 10**6, None])
def test_a_draft_is_the_beam_searchs_text_for_the_whole_line(size):
    model = load_recogniser("lstm", "cpu")
    listener, drafts = Listener(LiveModels(model, Stopwatch())), []
    for chunk in chunks(TWO_LINES, size):
        listener.feed(chunk)
        drafts.append(listener.draft)
    listener.feed(GAP[:0], last=True)
    assert listener.draft == ""

    posteriors = posteriors_of(model, TWO_LINES)
    assert len(listener.lines) == 2
    for line in listener.lines:
        edges = (round(at * SAMPLE_RATE) // model.step_samples for at in (line.start, line.end))
        assert line.draft == whole_text(model, *posteriors, slice(*edges))
    if size == 1100:  # the words came one by one, before the pause
        words = listener.lines[0].draft.split()
        assert {len(draft.split()) for draft in drafts} >= set(range(len(words)))
        assert any(draft.split()[:3] == words[:3] for draft in drafts)


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_an_open_line_with_two_heads_equals_the_whole_search(size):
    model = load_recogniser("conv-rnn", "cpu")  # only its posteriors matter, and they are good
    emissions = model.emit(Recording(degrade(LETTERS, snr_db=5)))
    letters, phonemes = emissions.log_probs, emissions.phoneme_log_probs
    line, texts = OpenLine(model.alphabet, model.hop, model.beam), []
    for part in zip(chunks(letters, size), chunks(phonemes, size), strict=True):
        line.feed(*part)
        texts.append(line.text)
    assert (
        compare_texts(whole_text(model, letters, phonemes, slice(None)), texts[-1]).words.rate < 0.5
    )
    middle = len(letters) // 2  # long after the search has passed it
    assert line.close(middle) == whole_text(model, letters, phonemes, slice(middle))
    assert line.close(len(line)) == whole_text(model, letters, phonemes, slice(middle, None))


def test_the_search_of_a_long_stream_holds_one_line_at_most():
    listener = Listener(LiveModels(load_recogniser("lstm", "cpu"), Stopwatch()))
    held = []
    for chunk in chunks(np.tile(np.concatenate([MORNING, GAP, GAP, GAP]), 4), 8000):
        listener.feed(chunk)
        assert isinstance(listener.draft, str)
        held.append(len(listener._first_pass._open_line) * listener.models.letters.hop)
    assert len(listener.lines) == 4
    assert max(held) < len(MORNING) / SAMPLE_RATE + 3


def test_the_best_streaming_model_writes_the_draft(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    tiny = SMALL, "network.width=16"
    random_model(tmp_path / "models" / "a-first-try", "stream-rnn", *tiny)
    random_model(tmp_path / "models" / "stream-rnn", "stream-rnn", *tiny)
    names = one_direction_models()
    assert names[:2] == ["stream-rnn", "lstm"]
    assert "a-first-try" in names


def test_another_alphabet_gets_a_greedy_draft(tmp_path):
    greek = Alphabet((*"_ ", *"αβγδε"), language="el")
    model = load_recogniser(random_model(tmp_path / "greek", "gru", SMALL, alphabet=greek).path)
    listener = Listener(LiveModels(model, Stopwatch()))
    listener.feed(MORNING, last=True)
    assert listener.lines[0].draft == model.transcribe(Recording(MORNING), "greedy").text != ""


@pytest.mark.parametrize("given", [None, "7"])
def test_a_core_is_spared_unless_the_user_sets_the_threads(monkeypatch, given):
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": given} if given else {})
    cores.spare_a_core()
    assert os.environ["OMP_NUM_THREADS"] == (given or str(cores.THREADS))
    assert 1 <= cores.THREADS < max(cores.CORES, 2)


def message(pcm, position, last=False, rate=SAMPLE_RATE):
    sent = {"take": "a", "rate": rate, "position": position, "settled": 0, "number": 1}
    return sent | {"last": last, "pcm": b64encode(pcm.tobytes()).decode()}


def test_lost_messages_and_lost_replies_lose_nothing(models):
    pcm, random = to_pcm(TWO_LINES), np.random.default_rng(0)
    take, drawn = Take("a", SAMPLE_RATE, models), {}
    position = captured = 0
    reply = {"finished": False}
    while not reply["finished"]:
        captured = min(captured + 2000, len(pcm))
        if random.random() < 0.3:
            continue
        answer = take.answer(
            Message.read(message(pcm[position:captured], position, captured == len(pcm)))
        )
        if random.random() < 0.3:
            continue
        reply, position = json.loads(json.dumps(answer)), answer["received"]
        for letters in (piece["letters"] for piece in reply["pieces"]):
            drawn |= dict(enumerate(b64decode(letters["bytes"]), letters["at"]))

    heard = take.sound(0, 99)
    assert to_pcm(heard).tolist() == pcm.tolist()
    whole = models.letters.emit(Recording(heard)).log_probs
    assert sorted(drawn) == list(range(len(whole)))
    np.testing.assert_allclose(whole[list(drawn), list(drawn.values())], whole.max(1), atol=2e-3)
    assert [bool(line["text"]) for line in reply["lines"]] == [True, True]


def test_a_long_take_keeps_only_its_latest_sound(models, monkeypatch):
    monkeypatch.setattr(takes, "KEPT_SECONDS", 2)
    take, pcm = Take("a", SAMPLE_RATE, models), to_pcm(RIVER)
    for position in range(0, len(pcm), 9000):
        reply = take.answer(Message.read(message(pcm[position : position + 9000], position)))
        assert len(reply["pieces"]) == 1
    assert to_pcm(take.sound(0, 99)).tolist() == pcm[-2 * SAMPLE_RATE :].tolist()


@pytest.mark.parametrize(
    "change", [{"pcm": "QQ=="}, {"position": -1}, {"rate": None}, {"rate": 1}, {"number": 1e999}]
)
def test_a_damaged_message_is_refused(change):
    with pytest.raises(InputError, match="damaged"):
        Message.read(message(to_pcm(GAP), 0) | change)


def test_listen_hears_a_real_portaudio_device(models, tmp_path):
    try:
        import sounddevice  # noqa: F401
    except OSError:
        pytest.skip("PortAudio is not installed")
    if sys.platform != "linux":
        pytest.skip("the microphone is played by an ALSA file device")
    # PortAudio opens this device at 44.1 kHz, and reads its floats straight from the file.
    times = np.arange(len(TWO_LINES) * 44_100 // SAMPLE_RATE) * SAMPLE_RATE / 44_100
    np.interp(times, np.arange(len(TWO_LINES)), TWO_LINES).astype("f4").tofile(tmp_path / "said")
    (tmp_path / ".asoundrc").write_text(
        "pcm.played { type file; slave.pcm { type null }; format raw; "
        f'file "/dev/null"; infile "{tmp_path}/said" }}'
    )

    def listen(*options):
        environment = os.environ | {"HOME": str(tmp_path)}
        command = [sys.executable, "-m", "asrcore", "listen", *map(str, options)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)

    assert "played" in listen("--list-devices").stdout
    assert "--list-devices" in listen("--input", "no such thing").stderr
    model, seconds = models.letters.folder.path, len(TWO_LINES) / SAMPLE_RATE
    options = ("--live-model", model, "--model", model, "--seconds", seconds, "--format", "json")
    done = listen("--input", "played", *options)
    assert done.returncode == 0, done.stderr
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    heard = [(line["start"], line["end"]) for line in lines]
    np.testing.assert_allclose(heard, np.array(utterances(TWO_LINES)) / SAMPLE_RATE, atol=0.11)


@pytest.mark.parametrize(
    ("library", "advice"),
    [
        ("raise OSError('PortAudio not found')", "libportaudio2"),
        ("query_devices = list", "Plug one"),
    ],
)
def test_listen_says_what_is_missing(library, advice, tmp_path, monkeypatch, capsys):
    (tmp_path / "sounddevice.py").write_text(library)
    monkeypatch.syspath_prepend(tmp_path)
    with patch.dict(sys.modules):
        sys.modules.pop("sounddevice", None)
        assert main(["listen"]) == 1
    assert advice in capsys.readouterr().err


def test_the_page_follows_a_voice_and_sends_it_on(visit, tiny_models):
    neighbour, page = visit("live"), visit("live")
    page.evaluate(
        """for (const name of ["drawn", "finished"])
            addEventListener(`asr-live-${name}`, (event) => (window[name] = event.detail))"""
    )
    page.get_by_role("button", name="Start listening").click()
    page.wait_for_function("window.drawn?.seconds > 1")
    page.evaluate(LOSE_A_MESSAGE)
    page.wait_for_function("drawn.seconds > 4")
    page.locator(".live button").click()
    link = page.wait_for_function("window.finished").json_value()
    assert link["received"] == link["captured"] > 4 * link["rate"]
    assert page.locator(".lines .final").count() > 0
    assert "listen" in page.locator(".lines").inner_text()

    page.get_by_role("button", name="Transcribe").click()
    page.get_by_text("What you said live").wait_for()
    neighbour.reload()
    neighbour.get_by_text("Why the last rows wait").wait_for()
    assert neighbour.locator(".lines p").count() == 0


def test_the_page_keeps_what_was_said_and_tells_the_truth(visit, tiny_models):
    page = visit("live")
    page.evaluate("addEventListener('asr-live-drawn', (event) => (window.drawn = event.detail))")

    def rows():
        return page.evaluate("asrLiveWire.reply.rows.map((row) => row.title).join()")

    def speak_and_stop():
        page.wait_for_function("window.drawn?.seconds > 3")
        page.locator(".live button").click()
        page.get_by_role("button", name="Transcribe").wait_for()
        page.evaluate("window.drawn = null")
        return page.locator(".lines .final").evaluate_all(
            "lines => lines.flatMap((line) => line.firstChild?.textContent ?? [])"
        )

    page.get_by_role("button", name="Start listening").click()
    first, heard_by = speak_and_stop(), rows()
    assert first
    page.get_by_role("combobox", name="As you speak").click()
    page.get_by_role("option", name="srnn").click()
    page.wait_for_timeout(300)
    page.locator('[data-test-script-state="notRunning"]').wait_for()
    assert rows() == heard_by

    page.get_by_role("button", name="Start listening").click()
    page.wait_for_function("window.drawn?.seconds > 0.5")
    assert "srnn" in rows()
    assert page.locator(".earlier p").all_inner_texts() == first
    page.evaluate(CUT_THE_LINK)
    page.get_by_text("The server does not answer").wait_for()
    page.evaluate("cut = false")
    page.get_by_text("Listening", exact=True).wait_for()
    second = speak_and_stop()
    with page.expect_download() as download:
        page.get_by_role("button", name="Transcript").click()
    assert download.value.path().read_text().splitlines() == first + second
