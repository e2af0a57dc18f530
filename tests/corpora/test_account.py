"""Nothing is left out, pooled or cut wrongly in silence."""

import itertools
import pickle

import pytest
from corpus_files import pairs, sound, texts_and_lengths, write, zipped

from asrcore.corpora.layouts import read_corpus, read_upload
from asrcore.errors import InputError


def texts(corpus):
    return [utterance.text for utterance in corpus.utterances]


def kaldi(folder, text):
    files = {"wav.scp": f"{text} {text}.wav", "text": f"{text} {text}", f"{text}.wav": sound(0.1)}
    return {f"{folder}/{name}": content for name, content in files.items()}


def test_files_without_a_partner_are_named(tmp_path):
    odd = {"c.wav": sound(0.1), "d.txt": "words", "README.txt": "about"}
    corpus = read_corpus(write(tmp_path / "set", pairs("a", "b") | odd))
    assert corpus.left_out == {"d.txt": "no recording", "c.wav": "no transcript"}
    assert corpus.without({"a": "too short: 0.1 s", "other": "x"}).account.lines() == [
        "set: using 1 of 4 utterances (pairs of a recording and its text)",
        "left out 1 (no recording): d.txt",
        "left out 1 (no transcript): c.wav",
        "left out a (too short): 0.1 s",
    ]
    table = b"file,text\nA.WAV,hi\nb.wav,IGNORE_TIME_SEGMENT_IN_SCORING"
    corpus = read_upload({"t.csv": table} | {f"{name}.wav": sound(0.1) for name in "abc"})
    assert corpus.left_out == {"b": "marked to be ignored", "c.wav": "no transcript"}


def test_linked_folders_are_read_once_and_loops_end(tmp_path):
    write(tmp_path, pairs("set/anna/1", "far/ben/1", "far/carl/1"))
    links = {"set/ben": "far/ben", "set/carl": "far/carl", "set/again": "set/anna"}
    links |= {"far/ben/home": "set", "set/anna/up": ".", "set/gone": "nowhere"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target, target_is_directory=True)
    corpus = read_corpus(tmp_path / "set")
    assert [u.id for u in corpus.utterances] == ["anna/1", "ben/1", "carl/1"]
    assert not corpus.left_out
    assert {"not read (a broken link): gone"} < set(corpus.notes)


def test_folders_that_all_link_to_one_another_are_soon_read(tmp_path):
    names = "abcdefghijkl"
    write(tmp_path, pairs(*(f"{name}/1" for name in names)))
    for here, there in itertools.permutations(names, 2):
        (tmp_path / here / there).symlink_to(tmp_path / there, target_is_directory=True)
    assert [u.id for u in read_corpus(tmp_path).utterances] == [f"{name}/1" for name in names]


SPLITS = {
    "kaldi": kaldi("data/train_si84", "a")
    | kaldi("data/test", "b")
    | kaldi("data/test/split2/1", "x"),
    "librispeech": {
        "train-clean-100/1/1-1.trans.txt": "1-1-0 a",
        "test-clean/2/2-2.trans.txt": "2-2-0 b",
    },
    "timit": {
        "TRAIN/M/SI1.PHN": "",
        "TRAIN/M/SI1.TXT": "0 9 a",
        "TEST/F/SI2.PHN": "",
        "TEST/F/SI2.TXT": "0 9 b",
    },
    "pairs": {
        "s1/train/1.wav": sound(0.1),
        "s1/train/1.txt": "a",
        "s1/test/1.wav": sound(0.1),
        "s1/test/1.txt": "b",
    },
    "a table in each": {"train/metadata.csv": "1.wav,a", "test/metadata.csv": "1.wav,b"},
    "a table for each": {
        "train_manifest.json": '{"file": "1", "text": "a"}',
        "test_manifest.json": '{"file": "2", "text": "b"}',
    },
    "a column": {"all.csv": "file,text,split\n1.wav,a,train\n2.wav,b,test"},
    "common voice 1": {
        f"cv-{name}.csv": f"filename,text,duration\ncv-{name}/sample-000000.mp3,{text},"
        for name, text in {
            "valid-train": "a",
            "valid-test": "b",
            "other-train": "x",
            "other-test": "x",
        }.items()
    },
}


@pytest.mark.parametrize("layout", SPLITS)
def test_splits_are_kept_apart(layout, tmp_path):
    contents = SPLITS[layout]
    write(tmp_path, contents)
    upload = {"set.zip": zipped({f"test data/{name}": it for name, it in contents.items()})}
    for split, text in (("train", "a"), ("test", "b")):
        for corpus in (read_corpus(tmp_path, split), read_upload(upload, split)):
            assert texts(corpus) == [text]
            assert split in corpus.account.lines()[0].lower()
    with pytest.raises(InputError, match="none is for validation"):
        read_corpus(tmp_path, "dev")
    assert len(read_corpus(tmp_path, "any").utterances) == 1


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (pairs("test-clean/1", "test-other/1"), "more than one is for testing"),
        (pairs("anna/1", "val/1"), "val looks like a split"),
        (kaldi("tr05", "a") | kaldi("et05", "b"), "several data folders"),
        ({"validated.tsv": "a.mp3\ta", "train.tsv": "a.mp3\ta"}, "also holds the clips of train"),
    ],
)
def test_doubt_about_the_split_is_refused(contents, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_corpus(write(tmp_path, contents), "test")


def test_training_takes_every_training_split_and_says_so(tmp_path):
    corpus = read_corpus(write(tmp_path, pairs("train-a/1", "train-b/1", "dev/1")))
    assert texts(corpus) == ["train-a/1", "train-b/1"]
    assert corpus.account.lines()[1:] == ["read train-a, train-b, and not dev"]


def test_a_missing_clip_is_not_taken_from_another_split():
    contents = SPLITS["a table in each"] | {"train/1.wav": sound(0.1)}
    with pytest.raises(InputError, match="not among the files"):
        read_upload({"set.zip": zipped(contents)}).utterances[0].read()


def test_kaldi_segments_channels_and_speakers(tmp_path):
    segments = "a call 0 1e-1 0\nb call 0.5 -1.0 1\nc side 0 .3\nd call 0.2 0.2\ne call 0 1\n"
    contents = {
        "wav.scp": "call c.wav\nside sph2pipe -f wav -p -c 2 c.wav |\nspare s.wav",
        "segments": segments,
        "text": "a one\nb two\nc three\nd four\nf five",
        "utt2spk": "a anna\nb ben",
        "spk2gender": "anna f\nben m",
        "spk2age": "anna 9",
        "c.wav": sound(1, 8000, (0.1, 0.4)),
        "s.wav": sound(1),
    }
    corpus = read_corpus(write(tmp_path, contents))
    assert texts_and_lengths(corpus) == [("one", 0.1), ("two", 0.5), ("three", 0.3)]
    levels = [u.read().samples[800] for u in corpus.utterances]
    assert levels == pytest.approx([0.1, 0.4, 0.4], abs=0.01)
    assert corpus.utterances[0].fields == {"speaker": "anna", "gender": "f", "age": "9"}
    assert sorted(corpus.left_out) == ["d", "e", "f", "spare"]


def test_vctk_with_two_microphones(tmp_path):
    audio = "wav48_silence_trimmed"
    contents = {
        "speaker-info.txt": "ID AGE GENDER ACCENTS REGION\np225 23 F English Southern England (x)",
        "txt/p225/p225_001.txt": "Please call Stella.",
        f"{audio}/p225/p225_001_mic1.flac": sound(0.1),
        f"{audio}/p225/p225_001_mic2.flac": sound(0.2),
        f"{audio}/p315/p315_001_mic1.flac": sound(0.1),
    }
    corpus = read_corpus(write(tmp_path, contents))
    assert texts_and_lengths(corpus) == [("Please call Stella.", 0.1)]
    assert corpus.utterances[0].fields["region"] == "Southern England"
    assert list(corpus.left_out) == [f"{audio}/p315/p315_001_mic1.flac"]
    assert "microphone" in corpus.notes[0]


def test_an_utterance_in_a_zip_can_go_to_another_process(tmp_path):
    write(tmp_path, {"set.zip": zipped(pairs("a"))})
    [utterance] = read_corpus(tmp_path / "set.zip").utterances
    assert pickle.loads(pickle.dumps(utterance)).read().duration == 0.1


@pytest.mark.parametrize(
    "times",
    [
        "t0,t1",
        "In,Out",
        "tbeg,tend",
        "Begin Time - ss.msec,End Time - ss.msec",
        "Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms",
    ],
)
def test_times_are_read_under_the_headings_of_other_tools(times):
    table = f"file,text,{times}\na.wav,hi,0.250,0.750".encode()
    (utterance,) = read_upload({"t.csv": table, "a.wav": sound(1)}).utterances
    assert (utterance.start, utterance.end) == (0.25, 0.75)


def test_numbers_under_a_heading_like_a_start_are_not_passed_over():
    files = {"t.csv": b"file,text,turn_start,turn_end\na.wav,hi,0.25,0.75", "a.wav": sound(1)}
    with pytest.raises(InputError, match="unless that is 'turn_start'"):
        read_upload(files)
    assert texts(read_upload(files, columns={"start": ""})) == ["hi"]


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:00,000 --> 00:00:01,000\nhi",
        "0.000000\t1.200000\thi\n1.500000\t2.000000\tthere",
        "0 1000000 sil\n1000000 3000000 hh",
        "0 46797 She had your dark suit.",
        "{\\rtf1\\ansi hi}",
    ],
)
def test_times_and_markup_in_a_text_file_are_not_taken_for_words(text):
    with pytest.raises(InputError, match="save only the words"):
        read_upload({"a.txt": text.encode(), "a.wav": sound(0.1)})


@pytest.mark.parametrize("text", ["0 1 2 go", "1.5 2.5 and so on", "0 1234 5678"])
def test_a_transcript_may_begin_with_numbers(text):
    assert texts(read_upload({"a.txt": text.encode(), "a.wav": sound(0.1)})) == [text]


def test_the_times_of_an_stm_file_are_not_taken_for_words(tmp_path):
    write(tmp_path, {"t.stm": "a 1 anna 0.0 0.1 <o,f0,female> hi", "a.wav": sound(0.1)})
    with pytest.raises(InputError, match="stm is not read"):
        read_corpus(tmp_path / "t.stm")
