import csv
import io
import json

import av
import numpy as np
import pandas as pd
import pytest
from praatio.textgrid import openTextgrid

from asrcore.exports import transcripts as exports
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.recognition.results import Emissions, Features, Transcript, Word

WORDS = (
    Word("hello", 0.25, 0.5, 0.9),
    Word("there", 0.6, 1.0, np.float32(0.5)),
    Word("again", 3599.9996, 3600.5, 0.75),
)
TRANSCRIPT = Transcript("bigru", "beam", 3601.0, WORDS)


def read_grid(text, tmp_path):
    (tmp_path / "a.TextGrid").write_text(text, encoding="utf-8")
    grid = openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=False)
    return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}


def test_json_is_one_line_with_the_documented_keys():
    line = exports.as_json(TRANSCRIPT, "a\nb.wav")
    record = json.loads(line)
    assert line.count("\n") == 1
    assert record["audio_filepath"] == "a\nb.wav"
    assert (record["model"], record["duration"]) == ("bigru", 3601)
    assert record["text"] == "hello there again"
    assert record["words"][1] == {"word": "there", "start": 0.6, "end": 1.0, "confidence": 0.5}


@pytest.mark.parametrize(("write", "kind"), [(exports.as_srt, "srt"), (exports.as_vtt, "webvtt")])
def test_ffmpeg_reads_the_subtitles_with_a_cue_after_each_pause(write, kind):
    with av.open(io.BytesIO(write(TRANSCRIPT, "").encode()), format=kind) as file:
        cues = [(p.pts, p.duration, bytes(p)) for p in file.demux() if p.size]
    assert cues == [(250, 750, b"hello there"), (3_600_000, 500, b"again")]


def cues_of(text, seconds_a_word=0.3, gaps=()):
    words = [
        Word(word, i * seconds_a_word, (i + 1) * seconds_a_word - 0.2 * (word in gaps), 1)
        for i, word in enumerate(text.split())
    ]
    subtitles = exports.as_srt(Transcript("m", "d", words[-1].end, tuple(words)), "")
    return [cue.splitlines()[2:] for cue in subtitles.strip().split("\n\n")]


def test_subtitles_stay_short_and_keep_every_word():
    text = " ".join(f"word{i}" for i in range(5000))
    cues = cues_of(text)
    lines = [line for cue in cues for line in cue]
    assert (max(map(len, cues)), " ".join(lines)) == (2, text)
    assert max(map(len, lines)) <= 42


@pytest.mark.parametrize(("gaps", "first"), [((), "will see"), (("will",), "will")])
def test_a_long_line_is_cut_near_its_middle_and_at_a_gap_if_there_is_one(gaps, first):
    [[top, _]] = cues_of("the little boy will see his friends in the morning", gaps=gaps)
    assert top == f"the little boy {first}"


def test_cues_end_with_sentences_and_lines_with_clauses():
    text = "When it rained, we all stayed at home with Dr. Okafor. It was late and "
    text += "nobody wanted to go."
    assert cues_of(text) == [
        ["When it rained,", "we all stayed at home with Dr. Okafor."],
        ["It was late and nobody wanted to go."],
    ]


def test_markup_in_a_word_stays_text_in_subtitles():
    odd = Transcript("m", "d", 1, (Word("<b>a</b>\n\n--> &", 0, 1, 1),))
    assert exports.as_vtt(odd, "").endswith("\n&lt;b&gt;a&lt;/b&gt; --&gt; &amp;\n\n")


def test_textgrid_survives_quotes_overlaps_and_empty_tiers(tmp_path):
    spans = [(0.5, 1.0, 'say "ə"'), (0.9, 1.5, "b"), (1.5, 1.5, "none"), (1.8, 2.4, "c")]
    assert read_grid(exports.textgrid({"words": spans, "empty": []}, 2.0), tmp_path) == {
        "words": [(0.5, 1.0, 'say "ə"'), (1.0, 1.5, "b"), (1.8, 2.0, "c")],
        "empty": [],
    }


def test_no_text_becomes_a_formula_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", " @x", "-2+3", "it's"], "score": [-1.5, 2, 3, 4]})
    rows = list(csv.reader(io.StringIO(exports.csv_text(frame))))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "' @x", "'-2+3", "it's"]
    assert rows[1][1] == "-1.5"
    assert frame.iloc[0, 0] == "=1+1"


def test_frame_tables_hold_probabilities_and_true_times():
    features = Features(np.arange(6, dtype=np.float32).reshape(3, 2), "MFCCs", 0.01)
    log_probs = np.full((2, 29), -np.log(29), np.float32)
    emissions = Emissions(features, log_probs, ENGLISH_LETTERS, 0.03, 0.06, "cpu", 0)

    posteriors = pd.read_csv(io.StringIO(exports.posteriors_csv(emissions, offset=20)))
    assert list(posteriors.columns[:5]) == ["time", "blank", "space", "apostrophe", "a"]
    assert posteriors["time"].tolist() == [20, 20.03]
    assert np.allclose(posteriors.iloc[:, 1:].sum(axis=1), 1, atol=1e-3)
    assert pd.read_csv(io.StringIO(exports.features_csv(features))).iloc[2].tolist() == [0.02, 4, 5]


def test_a_transcript_without_words_is_well_formed_in_every_format(tmp_path):
    silence = Transcript("m", "d", 1.0, ())
    written = {kind: write(silence, "a.wav") for kind, (_, write) in exports.FORMATS.items()}
    assert json.loads(written.pop("json"))["words"] == []
    assert read_grid(written.pop("textgrid"), tmp_path) == {"words": []}
    header = "audio_filepath,model,word,start,end,confidence\r\n"
    assert written == {"text": "\n", "srt": "", "vtt": "WEBVTT\n\n", "csv": header}
