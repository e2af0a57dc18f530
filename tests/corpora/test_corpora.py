import json
import unicodedata

import pytest
from corpus_files import sound, texts_and_lengths, write, zipped

from asrcore.corpora import files, zips
from asrcore.corpora.columns import parse_columns
from asrcore.corpora.layouts import read_corpus, read_upload
from asrcore.corpora.phone_labels import read_phones
from asrcore.corpora.texts import read_lines
from asrcore.errors import InputError

CLIPS = {"audio/one.wav": sound(0.1), "audio/café.wav": sound(0.2)}
RIGHT = [("Hello, world", 0.1), ("good day", 0.2)]
CLEAN = 'file,text\naudio/one.wav,"Hello, world"\naudio/café.wav,good day\n'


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
    "ljspeech": {
        "metadata.csv": 'LJ001-0001|"Hello, world|Hello, world\nLJ001-0002|gd. day|good day\n',
        "README": "about",
        "wavs/LJ001-0001.wav": sound(0.1),
        "wavs/LJ001-0002.wav": sound(0.2),
    },
    "bars without a header": {"metadata.csv": "a|Hello, world\nb|good day"}
    | {"wav/a.wav": sound(0.1), "wav/b.wav": sound(0.2)},
    "vctk 0.80": {
        "txt/p225/p225_001.txt": "Hello, world\n",
        "txt/p226/p226_001.txt": "good day\n",
        "wav48/p225/p225_001.wav": sound(0.1, 48_000),
        "wav48/p226/p226_001.wav": sound(0.2, 48_000),
    },
    "arctic": {
        "cmu_us_bdl_arctic/etc/txt.done.data": '( arctic_a0001 "Hello, world" )\n',
        "cmu_us_bdl_arctic/lab/arctic_a0001.lab": "#\n0.1 125 pau\n",
        "cmu_us_bdl_arctic/wav/arctic_a0001.wav": sound(0.1),
        "cmu_us_slt_arctic/etc/txt.done.data": '( arctic_a0001 "good day" )\n',
        "cmu_us_slt_arctic/wav/arctic_a0001.wav": sound(0.2),
    },
    "speechbrain": {
        "all.csv": "ID,duration,wav,start,stop,spk_id,wrd\n"
        'u1,0.1,$data_root/talk.wav,4000,4800,s,"Hello, world"\n'
        "u2,0.2,$data_root/talk.wav,6400,8000,s,good day\n",
        "wav/talk.wav": sound(1, 8000),
    },
    "speechbrain json": CLIPS
    | {
        "all.json": json.dumps(
            {
                "u1": {"wav": "{data_root}/audio/one.wav", "length": 0.1, "words": "Hello, world"},
                "u2": {"wav": "{data_root}/audio/café.wav", "length": 0.2, "words": "good day"},
            }
        )
    },
    "durations without offsets": {
        "list.json": '{"audio_filepath": "a.wav", "duration": 0.1, "text": "Hello, world"}\n'
        '{"audio_filepath": "b.wav", "duration": 0.15, "text": "good day"}',
        "a.wav": sound(1),
        "b.wav": sound(0.2),
    },
    "texts in files": CLIPS
    | {"list.csv": "audio/one.wav,t/1.txt\naudio/café.wav,t/2.txt"}
    | {"t/1.txt": "Hello, world", "t/2.txt": "good day\n"},
    "parallel folders": {"wav/a.wav": sound(0.1), "wav/b.wav": sound(0.2)}
    | {"txt/a.txt": "Hello, world", "txt/b.txt": "good day"},
    "pairs": {
        "a.wav": sound(0.1),
        "a.TXT": "Hello, world\n",
        "b.wav": sound(0.2),
        "b.lab": "good day",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_on_disk_and_in_a_mac_zip(layout, tmp_path):
    contents = LAYOUTS[layout]
    on_disk = read_corpus(write(tmp_path, contents))
    assert texts_and_lengths(on_disk) == RIGHT
    assert len(on_disk.account.lines()) == 1
    outer = {unicodedata.normalize("NFD", f"My set/{name}"): c for name, c in contents.items()}
    litter = {f"__MACOSX/My set/._{name}": b"\0" for name in contents} | {".DS_Store": b"\0"}
    uploaded = read_upload({"set.zip": zipped(outer | litter)})
    assert texts_and_lengths(uploaded) == RIGHT
    assert len(uploaded.account.lines()) == 1
    assert uploaded.fingerprint() == on_disk.fingerprint()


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
    "a total below": CLEAN + "Total,\n",
    "two forms of the text": 'one,"Hello, wrld","Hello, world"\ncafé,gd day,good day',
    "joined": CLEAN.replace("audio/c", "file,text\naudio/c"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_table_as_people_save_it(form, tmp_path):
    contents = CLIPS | {"list.csv": SAVED_AS[form].encode()}
    assert texts_and_lengths(read_corpus(write(tmp_path, contents) / "list.csv")) == RIGHT
    loose = {name.removeprefix("audio/"): content for name, content in contents.items()}
    assert texts_and_lengths(read_upload(loose)) == RIGHT


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN.replace('"', ""), "row 2: 3 cells under 2 headings"),
        (CLEAN.replace('world"', "world"), "row 2: a quotation mark"),
        (CLEAN.replace('world"', "world").replace("day", 'day"'), "row 2: a quotation mark"),
        (CLEAN + "audio/one.wav,again\n", "row 4: one.wav is also in .*row 2"),
        (CLEAN + "\naudio/three.wav\n", "row 5: has no text"),
        ("file,text,\naudio/one.wav,Hello, world\n", "row 2: 3 cells under 2 headings"),
        pytest.param(f"file,text\naudio/one.wav,{'a' * 200_001}", "row 2: longer than", id="long"),
        (CLEAN + ",words\n", "row 4: names no file"),
        (CLEAN.encode("cp1252"), "row 3: not UTF-8"),
        (
            "name,length\nx,1\n",
            r"which column names the recordings \(it has name, length\).*--columns file=",
        ),
        ("file,text,text\none.wav,a,b\n", "two columns are called 'text'"),
        ("file,said\none.wav,a\n", "--columns text=HEADING"),
        ("file,words\none.wav,12\n", "--columns text=HEADING"),
        ("file,text,reference\naudio/one.wav,a,b\n", "both 'text' and 'reference' could be"),
        ("file,start,til,text\naudio/one.wav,0,0.05,a\n", "no end column, unless that is 'til'"),
        ("file,t0,end,text\naudio/one.wav,0.02,0.05,a\n", "no start column, unless that is 't0'"),
        ("file,ta,tb,text\ncafé.wav,0,0.1,a\ncafé.wav,0.1,0.2,b\n", "--columns start=HEADING"),
        ("file,start,text\ncafé.wav,0,a\ncafé.wav,0.1,b\n", "row 2: has no end"),
        ("file,start,end,text\ncafé.wav,0,100,a\n", "lasts 0.20 s, so it has no part from 0 s to"),
        ("file,start_ms,end_ms,text\ncafé.wav,0,1.200,a\n", "write digits only"),
        ("file,text\nanna/café.wav,a\nben/café.wav,b\n", "row 2: .*anna/café.wav"),
        ("audio/one.wav,txt/one.txt\n", "row 1: its text is in txt/one.txt, which was not found"),
        ("audio/one.wav|anna|Hello, world\n", "--columns file=1,text=N"),
        ('ID,duration,wav,start,stop,wrd\nu,0.1,café.wav,0,"1,600",a', "write digits only"),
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
        texts_and_lengths(read_corpus(tmp_path / "list.csv"))


@pytest.mark.parametrize(
    ("headings", "times", "columns"),
    [
        ("start,stop", "0.5,0.75", {}),
        ("Begin Time,End Time", "0:00:00.5,00:00.75", {}),
        ("start (ms),end (ms)", "500,750", {}),
        ("onset,offset", "0.5,0.75", {}),
        ("offset,duration", "0.5,0.25", {}),
        ("from,to", '"0,5","0,75"', {}),
        ("start_sample,end_sample", "4000,6000", {}),
        ("start,stop,duration", "0.5,0.75,0.25", {}),
        ("t0,t1", "0.5,0.75", {"start": "t0", "end": "T1"}),
    ],
)
def test_times_under_their_usual_headings(headings, times, columns):
    table = f"file,{headings},text\na.wav,{times},hi".encode()
    [found] = read_upload({"t.csv": table, "a.wav": sound(1, 8000)}, columns=columns).utterances
    assert (found.start, found.end) == (0.5, 0.75)


def test_the_user_names_columns_and_the_others_are_kept():
    table = b"snd,text,said,Who,Accent\na.wav,wrong,hi,anna,Welsh"
    columns = parse_columns("file=snd, text=said,speaker=who")
    [found] = read_upload({"t.csv": table}, columns=columns).utterances
    assert (found.id, found.text, found.speaker) == ("a", "hi", "anna")
    assert (found.fields["accent"], found.fields["speaker"]) == ("Welsh", "anna")
    with pytest.raises(InputError, match="no column is called 'sad'"):
        read_upload({"t.csv": table}, columns=columns | {"text": "sad"})
    columns = parse_columns("file=2,speaker=1,text=3")
    [found] = read_upload({"t.csv": b"anna|a|hi"}, columns=columns).utterances
    assert (found.id, found.text, found.speaker) == ("a", "hi", "anna")
    with pytest.raises(InputError, match="ROLE=HEADING"):
        parse_columns("words=text")


def test_two_names_cannot_find_one_loose_file():
    with pytest.raises(InputError, match=r"1\.wav is also in"):
        read_upload({"t.csv": b"anna/1.wav,a\nben/1.wav,b", "1.wav": sound(0.1)})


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
    monkeypatch.setattr(zips, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        read_upload({"set.zip": whole})


@pytest.mark.parametrize(("limit", "most"), [("MAX_ROWS", 2), ("MAX_TEXT_BYTES", len(CLEAN) + 1)])
def test_text_of_a_zip_is_limited(limit, most, monkeypatch):
    monkeypatch.setattr(files, limit, most)
    assert texts_and_lengths(read_upload({"set.zip": zipped(CLIPS | {"list.csv": CLEAN})})) == RIGHT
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


def test_a_folder_of_one_book_keeps_each_lines_first_word(tmp_path):
    write(tmp_path, {"book.txt": "Call me\nSome years"})
    assert list(read_lines(tmp_path)) == ["Call me\n", "Some years"]
