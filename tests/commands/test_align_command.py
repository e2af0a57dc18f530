"""`asrcore align` with an output folder that has been used before."""

import pytest

from asrcore.cli import main
from asrcore.corpora.examples import example_clips
from asrcore.sound.audio import SAMPLE_RATE, wav_bytes

pytest.importorskip("pocketsphinx")


def test_a_textgrid_of_other_words_or_sound_is_not_counted_as_done(tmp_path, capsys):
    clip, corpus, out = example_clips()[0], tmp_path / "set", tmp_path / "out"
    samples = clip.read().samples
    corpus.mkdir()

    def align(samples, text):
        (corpus / "1.wav").write_bytes(wav_bytes(samples))
        (corpus / "1.txt").write_text(text)
        return main(["align", str(corpus), "--out", str(out)]), capsys.readouterr()

    assert align(samples, clip.text)[0] == 0
    written = (out / "1.TextGrid").read_bytes()
    assert "1 done before" in align(samples, clip.text.upper())[1].out
    for changed in ((samples, f"So {clip.text}"), (samples[SAMPLE_RATE // 10 :], clip.text)):
        status, printed = align(*changed)
        assert status == 1 and "other words or sound" in printed.err
    assert (out / "1.TextGrid").read_bytes() == written
