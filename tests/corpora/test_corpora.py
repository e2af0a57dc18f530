import io
import json
import unicodedata
import zipfile

import numpy as np
import pytest

from asrcore.corpora import files
from asrcore.corpora.layouts import read_corpus, read_upload
from asrcore.corpora.phone_labels import read_phones
from asrcore.corpora.texts import read_lines
from asrcore.errors import InputError
from asrcore.sound.audio import SAMPLE_RATE, wav_bytes


def sound(seconds):
    return wav_bytes(np.full(int(seconds * SAMPLE_RATE), 0.1, np.float32))


CLIPS = {"audio/one.wav": sound(0.1), "audio/café.wav": sound(0.2)}
RIGHT = [("Hello, world", 0.1), ("good day", 0.2)]
CLEAN = 'file,text\naudio/one.wav,"Hello, world"\naudio/café.wav,good day\n'


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def heard(corpus):
    return [(u.text, round(u.read().duration, 3)) for u in corpus.utterances]


LAYOUTS = {
    "librispeech": {
        "dev/7/8/7-8.trans.txt": "7-8-0000 Hello, world\n7-8-0001 good day\n",
        "dev/7/8/7-8-0000.flac": sound(0.1),
        "dev/7/8/7-8-0001.flac": sound(0.2),
    },
    "common voice": {
        "en/validated.tsv": "client_id\tpath\tsentence\nx\ta.mp3\tHello, world\ny\tb.mp3\tgood day",
        "en/invalidated.tsv": "client_id\tpath\tsentence\nz\tc.mp3\twrong\n",
        "en/clips/a.mp3": sound(0.1),
        "en/clips/b.mp3": sound(0.2),
    },
    "kaldi with segments": {
        "data/dev/wav.scp": "talk flac -c -d -s wav/talk.flac |\n",
        "data/dev/segments": "a talk 0.5 0.6\nb talk 0.8 -1\n",
        "data/dev/text": "a Hello, world\nb good day\n",
        "wav/talk.flac": sound(1),
    },
    "manifest with offsets": {
        "manifest.jsonl": "\n".join(
            json.dumps({"audio_filepath": "a.wav", "text": text, "offset": at, "duration": length})
            for at, (text, length) in zip((0, 0.5), RIGHT, strict=True)
        ),
        "a.wav": sound(1),
    },
    "csv": CLIPS | {"list.csv": CLEAN, "README.txt": "about", "audio/one.txt": "a note"},
    "pairs": {
        "a.wav": sound(0.1),
        "a.txt": "Hello, world\n",
        "b.wav": sound(0.2),
        "b.lab": "good day",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_on_disk_and_in_a_mac_zip(layout, tmp_path):
    contents = LAYOUTS[layout]
    assert heard(read_corpus(write(tmp_path, contents))) == RIGHT
    outer = {unicodedata.normalize("NFD", f"My set/{name}"): c for name, c in contents.items()}
    litter = {f"__MACOSX/My set/._{name}": b"\0" for name in contents} | {".DS_Store": b"\0"}
    assert heard(read_upload({"set.zip": zipped(outer | litter)})) == RIGHT


SAVED_AS = {
    "semicolons": "file;text\naudio/one.wav;Hello, world\naudio/café.wav;good day",
    "tabs": CLEAN.replace('"Hello, world"', "@").replace(",", "\t").replace("@", "Hello, world"),
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "headings": CLEAN.replace("file,text", '"File Name", TRANSCRIPT '),
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "title": "Week 3: my files, and text\n,\n" + CLEAN,
    "backslashes": CLEAN.replace("/", "\\"),
    "another machine's paths": CLEAN.replace("audio/", "C:\\Users\\me\\audio\\"),
    "bare names": CLEAN.replace("audio/", "").replace("one.wav", "ONE"),
    "no header": CLEAN.partition("\n")[2],
    "other columns": 'id,text,notes,file\n1,"Hello, world",,one.wav\n2,good day,"a\nb",café.wav,,',
    "joined": CLEAN.replace("audio/c", "file,text\naudio/c"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_table_as_people_save_it(form, tmp_path):
    contents = CLIPS | {"list.csv": SAVED_AS[form].encode()}
    assert heard(read_corpus(write(tmp_path, contents) / "list.csv")) == RIGHT
    loose = {name.removeprefix("audio/"): content for name, content in contents.items()}
    assert heard(read_upload(loose)) == RIGHT


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN.replace('"', ""), "row 2: 3 cells under 2 headings"),
        (CLEAN.replace('world"', "world"), "row 2: a quotation mark"),
        (CLEAN.replace('world"', "world").replace("day", 'day"'), "row 2: a quotation mark"),
        (CLEAN + "audio/one.wav,again\n", "row 4: audio/one is also in .*row 2"),
        (CLEAN + "\naudio/three.wav\n", "row 5: has no text"),
        ("file,text,\naudio/one.wav,Hello, world\n", "row 2: 3 cells under 2 headings"),
        pytest.param(f"file,text\naudio/one.wav,{'a' * 200_001}", "row 2: longer than", id="long"),
        (CLEAN + ",words\n", "row 4: names no file"),
        (CLEAN.encode("cp1252"), "row 3: not UTF-8"),
        ("name,length\nx,1\n", "no header row"),
        ("file,text,text\none.wav,a,b\n", "two columns are called 'text'"),
        ("file,text\n", "found no transcripts"),
        ("file,text\none.wav,which\n", "row 2: one.wav could be"),
        ("file,text\nthird/one.wav,none\n", "row 2: .*third/one.wav"),
        ("file,text,start,end\naudio/one.wav,a,0.05,soon\n", "row 2: 'soon' is not a time"),
        ('{"file": "audio/one.wav", "text": "a"}\n{"file": ', "row 2: not a JSON object"),
    ],
)
def test_doubtful_table_names_its_row_and_the_cause(table, message, tmp_path):
    write(tmp_path, CLIPS | {"other/one.wav": sound(0.3), "list.csv": table})
    with pytest.raises(InputError, match=message):
        heard(read_corpus(tmp_path / "list.csv"))


def test_common_voice_quotes_are_text_and_splits_are_apart(tmp_path):
    header = "client_id\tpath\tsentence\tup_votes\n"
    test = header + 'x\ta.mp3\t"Open\t2\ny\tb.mp3\tshut"\t2\n'
    write(tmp_path, {"train.tsv": header + "z\tc.mp3\tlearn\t2\n", "test.tsv": test})
    assert [u.text for u in read_corpus(tmp_path).utterances] == ["learn"]
    found = [(u.id, u.text, u.speaker) for u in read_corpus(tmp_path, "test").utterances]
    assert found == [("a", '"Open', "x"), ("b", 'shut"', "y")]


def test_kaldi_command_is_not_run(tmp_path):
    write(tmp_path, {"wav.scp": f"a touch {tmp_path}/ran |\n", "text": "a hello\n"})
    with pytest.raises(InputError, match=r"wav\.scp, row 1: a command"):
        read_corpus(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_upload_cannot_name_a_file_on_the_disk(tmp_path):
    write(tmp_path, CLIPS)
    corpus = read_upload({"list.csv": f"file,text\n{tmp_path}/audio/one.wav,hi".encode()})
    with pytest.raises(InputError, match="not among the files given"):
        corpus.utterances[0].read()


def test_bad_zips(monkeypatch):
    whole = zipped(LAYOUTS["csv"])
    with pytest.raises(InputError, match="not a zip file"):
        read_upload({"set.zip": whole[:100]})
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        read_upload({"set.zip": whole})


@pytest.mark.parametrize(("limit", "most"), [("MAX_ROWS", 2), ("MAX_TEXT_BYTES", len(CLEAN) + 1)])
def test_text_of_a_zip_is_limited(limit, most, monkeypatch):
    monkeypatch.setattr(files, limit, most)
    assert heard(read_upload({"set.zip": zipped(CLIPS | {"list.csv": CLEAN})})) == RIGHT
    with pytest.raises(InputError, match=r"list\.csv: more than the limit"):
        read_upload({"set.zip": zipped(CLIPS | {"list.csv": CLEAN + "three.wav,more\n"})})


def test_a_long_lecture_fits_in_a_cell():
    table = f"file,text\ntalk.wav,{'word ' * 39_000}"
    assert len(read_upload({"list.csv": table.encode()}).utterances[0].text.split()) == 39_000


def test_timit_labels_may_have_a_byte_order_mark_and_faults_are_named(tmp_path):
    (path := tmp_path / "a.phn").write_text("0 8000 sh\r\n", encoding="utf-8-sig")
    assert read_phones(path) == [(0, 0.5, "SH")]
    for text, message in {"": "no phones", "0 5 sh\n5 9 zz": "row 2: expected"}.items():
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            read_phones(path)


def test_utterance_ids_are_no_part_of_a_text(tmp_path):
    (tmp_path / "said.txt").write_text("103-1240-0001 ONE LINE\n103 more")
    assert list(read_lines(tmp_path / "said.txt")) == ["ONE LINE\n", "103 more"]
