import hashlib
import io
import random
import tarfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from asrcore.cli import main
from asrcore.corpora import download
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError

CHAPTER = "LibriSpeech/dev-clean/1/2"
FILES = {
    "LibriSpeech/LICENSE.TXT": b"licence",
    f"{CHAPTER}/1-2.trans.txt": b"1-2-0000 GOOD MORNING\n",
    f"{CHAPTER}/1-2-0000.flac": random.Random(0).randbytes(200_000),
}


def packed(files):
    """A value that is a string makes a link to it."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers["Range"][6:-1]) if server.ranges else 0
        server.starts.append(start)
        if start >= len(server.archive):
            self.send_error(416)
            return
        self.send_response(206 if server.ranges else 200)
        self.send_header("Content-Length", str(len(server.archive) - start))
        self.end_headers()
        self.wfile.write(server.archive[start : server.breaks_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.ranges, server.breaks_at, server.starts = True, None, []
    server.url = f"http://127.0.0.1:{server.server_port}"

    def publish(files):
        server.archive = packed(files)
        subset = download.Subset(0.001, hashlib.sha256(server.archive).hexdigest())
        monkeypatch.setitem(download.SUBSETS, "dev-clean", subset)

    server.publish = publish
    publish(FILES)
    Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()
    server.server_close()


def test_command_gives_a_corpus_and_asks_only_once(mirror, tmp_path, capsys):
    command = ["download", "dev-clean", "--to", str(tmp_path), "--mirror", mirror.url]
    assert main(command) == 0
    [utterance] = read_corpus(capsys.readouterr().out.strip()).utterances
    assert utterance.audio.read_bytes() == FILES[f"{CHAPTER}/1-2-0000.flac"]
    assert (tmp_path / "LibriSpeech/LICENSE.TXT").exists()
    assert not list(tmp_path.rglob("*.gz"))
    assert main(command) == 0
    assert mirror.starts == [0]


@pytest.mark.parametrize("ranges", [True, False])
def test_broken_download_resumes(mirror, tmp_path, ranges):
    mirror.breaks_at, mirror.ranges = 70_000, ranges
    with pytest.raises(InputError, match="the same command resumes"):
        download.download_subset("dev-clean", tmp_path, mirror.url)
    assert not (tmp_path / "LibriSpeech").exists()
    mirror.breaks_at = None
    assert read_corpus(download.download_subset("dev-clean", tmp_path, mirror.url)).utterances
    assert mirror.starts[-1] == (70_000 if ranges else 0)


def test_whole_archive_left_by_a_kill_is_used(mirror, tmp_path):
    (tmp_path / ".downloads").mkdir()
    (tmp_path / ".downloads/dev-clean.tar.gz").write_bytes(mirror.archive)
    assert download.download_subset("dev-clean", tmp_path, mirror.url).is_dir()
    assert mirror.starts == [len(mirror.archive)]


def test_wrong_checksum_leaves_nothing(mirror, tmp_path):
    mirror.archive = packed(FILES | {"LibriSpeech/extra": b"changed"})
    with pytest.raises(InputError, match="wrong checksum"):
        download.download_subset("dev-clean", tmp_path, mirror.url)
    assert not [*tmp_path.rglob("*.gz"), *tmp_path.rglob("*.flac")]


@pytest.mark.parametrize("member", [{"../../outside": b"x"}, {"LibriSpeech/link": "../../.."}])
def test_nothing_unpacks_outside(mirror, tmp_path, member):
    mirror.publish(FILES | member)
    with pytest.raises(InputError, match="refused to unpack"):
        download.download_subset("dev-clean", tmp_path, mirror.url)
    assert [path.name for path in tmp_path.iterdir()] == [".downloads"]
