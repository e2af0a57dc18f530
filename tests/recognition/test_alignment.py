import json

import numpy as np
import pytest
from praatio import textgrid

from asrcore.cli import main
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.corpora.phone_labels import (
    UNLABELLED,
    Interval,
    find_labels,
    frame_labels,
    read_phones,
    textgrid_path,
)
from asrcore.corpora.timit import TIMIT_PHONES, fold_timit
from asrcore.errors import InputError
from asrcore.evaluation.delft.alignment_agreement import agreement
from asrcore.exports.transcripts import textgrid as textgrid_text
from asrcore.language.alphabet import FRAME_PHONES, SILENCE
from asrcore.language.lexicon import pronunciations
from asrcore.language.normaliser import as_spoken
from asrcore.language.phones import EXAMPLE_WORD, IPA
from asrcore.pretrained import pocketsphinx_missing
from asrcore.recognition.alignment import phone_aligner
from asrcore.recognition.alignment.phone_aligner import align_phones
from asrcore.recognition.alignment.transcript_check import check_transcript
from asrcore.sound.audio import SAMPLE_RATE, Recording, to_pcm
from asrcore.store import ROOT

EXAMPLE = read_corpus(ROOT / "asrcore" / "examples").utterances[0]
PHN = "0 1600 h#\n1600 2400 dcl\n2400 3200 jh\n3200 4000 q\n4000 4800 ix\n4800 5600 kcl\n"
PHN += "5600 6400 tcl\n6400 7200 t\n7200 8000 h#\n"

needs_aligner = pytest.mark.skipif(bool(pocketsphinx_missing()), reason="needs PocketSphinx")


@needs_aligner
def test_phones_spell_their_words_and_cover_the_recording():
    found = align_phones(EXAMPLE.read(), EXAMPLE.text)
    assert [word.label for word in found.words] == as_spoken(EXAMPLE.text).split()
    for word in found.words:
        inside = tuple(p.label for p in found.phones if word.start <= p.start < word.end)
        assert inside in pronunciations(word.label)
    assert [0, *(p.end for p in found.phones)] == [*(p.start for p in found.phones), found.duration]


@needs_aligner
def test_a_second_of_quiet_in_front_moves_the_words_by_a_second():
    speech = EXAMPLE.read()
    quiet = np.random.default_rng(0).normal(0, 1e-4, SAMPLE_RATE).astype(np.float32)
    early = align_phones(speech, EXAMPLE.text)
    late = align_phones(Recording(np.concatenate([quiet, speech.samples])), EXAMPLE.text)
    shifts = [b.start - a.start for a, b in zip(early.words, late.words, strict=True)]
    assert shifts[1:] == pytest.approx([1] * len(shifts[1:]), abs=0.05)
    assert align_phones(speech, EXAMPLE.text) == early  # nothing carries over between recordings


@needs_aligner
def test_tags_are_not_aligned():
    tagged = f"[noise] <unk> {EXAMPLE.text} (laughter) !SIL"
    assert align_phones(EXAMPLE.read(), tagged) == align_phones(EXAMPLE.read(), EXAMPLE.text)


@needs_aligner
def test_a_path_that_falls_out_of_the_beam_is_found_with_a_wider_one(monkeypatch):
    expected = align_phones(EXAMPLE.read(), EXAMPLE.text)
    usual, too_narrow = phone_aligner._BEAMS, (0.5, 0.5)
    monkeypatch.setattr(phone_aligner, "_BEAMS", (too_narrow,))
    with pytest.raises(InputError, match="does not fit"):
        align_phones(EXAMPLE.read(), EXAMPLE.text)
    monkeypatch.setattr(phone_aligner, "_BEAMS", (too_narrow, *usual))
    assert align_phones(EXAMPLE.read(), EXAMPLE.text) == expected


@needs_aligner
@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no words"), ("你好", "cannot pronounce"), ("unquestionably " * 25, "does not fit")],
)
def test_a_text_that_cannot_be_aligned_says_why(text, cause):
    with pytest.raises(InputError, match=cause):
        align_phones(EXAMPLE.read(), text)


@needs_aligner
def test_the_command_names_failures_resumes_and_compares(tmp_path, capsys):
    rows = [(str(EXAMPLE.audio), EXAMPLE.text), ("gone.wav", "hello")]
    manifest, out = tmp_path / "manifest.jsonl", tmp_path / "out"
    manifest.write_text("\n".join(json.dumps({"audio_filepath": a, "text": t}) for a, t in rows))
    assert main(["align", str(manifest), "--out", str(out)]) == 0
    printed = capsys.readouterr()
    assert "1 aligned" in printed.out
    assert read_corpus(manifest).account.lines()[0] in printed.err
    assert "gone" in printed.err
    [written] = out.iterdir()
    assert textgrid.openTextgrid(str(written), False).tierNames == ("words", "phones")

    assert main(["align", str(manifest), "--out", str(out), "--compare", str(out)]) == 0
    assert "1 done before\nagreement on 1 utterances: 100.0% of frames" in capsys.readouterr().out

    assert main(["align", str(manifest), "--out", str(tmp_path / "new"), "--compare", "gone"]) == 1
    assert "gone: no such folder" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_agreement_counts_frames_phones_and_boundaries(tmp_path):
    sides = {
        "ours": [(0.1, 0.25, "K"), (0.25, 0.3, "AE"), (0.3, 0.4, "D")],
        "theirs": [(0, 0.1, "sil"), (0.1, 0.2, "K"), (0.2, 0.3, "AE1"), (0.3, 0.4, "T")],
    }
    sides["theirs"].append((0.4, 0.5, "spn"))
    for name, phones in sides.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.TextGrid").write_text(textgrid_text({"phones": phones}, 0.5))
    assert agreement(tmp_path / "ours", tmp_path / "theirs") == pytest.approx(
        {
            "utterances": 1,
            "frames": 25 / 40,
            "speech_frames": 0.5,
            "phones": 2 / 3,
            "boundaries": 0.5,
        }
    )


def test_a_frame_takes_the_phone_in_its_middle():
    phones = [Interval(0.01, 0.04, "AA"), Interval(0.04, 0.06, "SPN")]
    assert frame_labels(phones, 0.016, 5).tolist() == [0, 1, UNLABELLED, UNLABELLED, 0]


def test_an_id_cannot_lead_out_of_the_folder(tmp_path):
    assert textgrid_path(tmp_path, "../../x").parent == tmp_path


@pytest.mark.parametrize("content", ["", "no grid", textgrid_text({"phones": [(0, 1, "ə")]}, 1)])
def test_a_file_without_arpabet_phones_is_named(tmp_path, content):
    (path := tmp_path / "odd.TextGrid").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=r"odd\.TextGrid"):
        read_phones(path)


def test_timit_folds_to_our_phones():
    assert len(TIMIT_PHONES) == 61
    assert set(TIMIT_PHONES.values()) == set(FRAME_PHONES)
    assert fold_timit(PHN) == [
        (0, 0.1, SILENCE),
        (0.1, 0.2, "JH"),
        (0.2, 0.3, "IH"),
        (0.3, 0.35, "K"),  # a stop that is never released
        (0.35, 0.45, "T"),
        (0.45, 0.5, SILENCE),
    ]


@pytest.mark.parametrize("cased", [str.upper, str.lower])
def test_timit_is_read_in_its_own_layout(tmp_path, cased):
    samples = EXAMPLE.read().samples[:8000]
    header = (
        "NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 8000\nsample_rate -i 16000\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\nend_head\n"
    )
    (speaker := tmp_path / cased("train/dr1/mxyz0")).mkdir(parents=True)
    for name in ("sa1", "sx9"):
        sphere = header.ljust(1024).encode() + to_pcm(samples).tobytes()
        (speaker / cased(f"{name}.wav")).write_bytes(sphere)
        (speaker / cased(f"{name}.txt")).write_text("0 8000 Jicked.\n")
        (speaker / cased(f"{name}.phn")).write_text(PHN)
    [utterance] = read_corpus(tmp_path).utterances
    assert (utterance.text, utterance.speaker) == ("Jicked.", cased("mxyz0"))
    assert utterance.read().samples == pytest.approx(samples, abs=1e-4)
    assert read_phones(find_labels(utterance)) == fold_timit(PHN)


def test_every_phone_has_a_symbol_and_is_in_its_example_word():
    assert set(IPA) == set(FRAME_PHONES)
    assert len(set(IPA.values())) == len(IPA)
    for phone in FRAME_PHONES[1:]:
        assert phone in pronunciations(EXAMPLE_WORD[phone])[0]


def test_a_transcript_of_other_speech_or_of_half_of_it_is_refused():
    own, other, *_ = example_clips()
    recording = own.read()
    check_transcript(recording, own.text)
    for text in (other.text, own.text[: len(own.text) // 2]):
        with pytest.raises(InputError, match="not of this speech"):
            check_transcript(recording, text)
