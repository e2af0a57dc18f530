"""Data is known by its content, whatever it is called."""

import errno
import os

import pytest
from corpus_files import sound, write, zipped

from asrcore.corpora.layouts import read_corpus
from asrcore.training import audio_cache
from asrcore.training.audio_cache import cached_audio, forget_audio

TABLE = "file,start,end,text\n1.wav,0,0.1,one\n2.wav,0,0.2,two\n1.wav,0.1,0.4,three\n"
SET = {"t.csv": TABLE, "1.wav": sound(0.5), "2.wav": sound(0.5)}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path / "home"))
    return tmp_path / "home" / "cache" / "audio"


def test_fingerprint_follows_audio_times_and_text_but_not_names(tmp_path):
    def fingerprint(changes):
        write(tmp_path, SET | changes)
        os.utime(tmp_path / "1.wav", (0, 0))  # as when an archive is unpacked over it
        return read_corpus(tmp_path / "t.csv").fingerprint()

    same = {"t.csv": TABLE.replace("1.wav", "x.wav"), "x.wav": SET["1.wav"]}
    assert fingerprint({}) == fingerprint(same)
    changes = [
        {},
        {"1.wav": sound(0.5, levels=[0.2])},
        {"t.csv": TABLE.replace("0.4", "0.3")},
        {"t.csv": TABLE.replace("two", "too")},
    ]
    assert len(set(map(fingerprint, changes))) == 4


def test_zips_with_the_same_inner_names_have_their_own_sound(tmp_path, cache):
    other = SET | {"2.wav": sound(0.5, levels=[-0.1])}
    write(tmp_path, {"a.zip": zipped(SET), "b.zip": zipped(other)})
    for name, sign in (("a.zip", 1), ("b.zip", -1), ("a.zip", 1)):
        audio = cached_audio(read_corpus(tmp_path / name).utterances, name)
        assert [len(pcm) for pcm in audio] == [1600, 3200, 4800]
        assert sign * audio[1][1000] > 0
    assert len(list(cache.glob("*.pcm"))) == 2


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_an_interrupted_cache_leaves_no_part_behind(error, tmp_path, cache, monkeypatch):
    def fail(samples):
        raise error

    monkeypatch.setattr(audio_cache, "to_pcm", fail)
    with pytest.raises(type(error)):
        cached_audio(read_corpus(write(tmp_path / "set", SET)).utterances, "set")
    assert {path.suffix for path in cache.iterdir()} <= {".lock"}


def test_a_shortened_cache_is_made_again_and_can_be_forgotten(tmp_path, cache):
    utterances = read_corpus(write(tmp_path / "set", SET | {"2.wav": b""})).utterances
    cached_audio(utterances, "set")
    os.truncate(next(cache.glob("*.pcm")), 100)
    _, reason, last = cached_audio(utterances, "set")
    assert (reason, len(last)) == ("unreadable: the file is empty", 4800)
    del last, _
    forget_audio(utterances)
    assert not list(cache.iterdir())
