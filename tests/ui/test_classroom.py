"""`asrcore app --class`, and the manual's set-up behind nginx, in Chromium on loopback."""

import os
import re
import shlex
import shutil
import socket
import struct
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
import segno
from conftest import EXAMPLES, PATIENCE_MS
from playwright.sync_api import Error, expect

from asrcore.server.certificate import certificate_for, fingerprint
from asrcore.sound.audio import read_audio, wav_bytes
from asrcore.store import ROOT
from asrcore.ui.shared import serving

MANUAL = (ROOT / "docs" / "classroom.md").read_text("utf-8")
TRAINING = "workbench?tab=train-from-nothing"
ONLY_THE_HOST = "Only the teacher's machine trains"
WEBSOCKETS = """proxy_http_version 1.1;
    proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection Upgrade;"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def app(*options, until):
    """Start the app, and yield what it has printed up to the first line that matches."""
    command = [sys.executable, "-m", "asrcore", "app", "--server.headless", "true", *options]
    with running(*command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        printed = ""
        while not re.search(until, printed):
            line = server.stdout.readline()
            assert line, "the app did not start"
            printed += line
        yield printed


@contextmanager
def nginx(folder, server_block):
    """Run nginx with this block. It cannot write a body to disk: it has no folder for one."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not program:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("the proxy tests need nginx")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    spools = "".join(f"{kind}_temp_path spool;" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
        f"http {{ access_log off; {spools} {server_block} }}"
    )
    with running(program, "-p", folder, "-c", "nginx.conf", "-e", "stderr") as proxy:
        while not (folder / "nginx.pid").exists():
            assert proxy.poll() is None, "nginx did not start"
            time.sleep(0.05)
        (folder / "spool").rmdir()
        yield


def speak_live(page):
    page.get_by_role("button", name="Start listening").click()
    expect(page.locator(".live .open")).not_to_be_empty()
    page.wait_for_timeout(1500)
    page.locator(".live button").click()
    expect(page.locator(".live .lines .final").first).not_to_be_empty()


def invitation(page):
    page.get_by_role("button", name="Invite the class").click()
    return page.get_by_role("dialog")


def expect_code(dialog, link):
    drawn = segno.make_qr(link).svg_data_uri(light="white", omitsize=True)
    expect(dialog.get_by_alt_text(f"QR code for {link}", exact=True)).to_have_attribute(
        "src", drawn
    )


def test_a_class_passes_the_warning_and_gets_the_microphone(browser):
    port = free_port()
    url = f"https://127.0.0.1:{port}/"
    expect.set_options(timeout=PATIENCE_MS)
    options = ("--class", "--host", "127.0.0.1", "--port", str(port))
    with app(*options, until="(:..){31}") as printed, browser.new_context() as context:
        assert url in printed and "█ ▄▄▄▄▄ █" in printed and "Accept the Risk" in printed
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        with pytest.raises(Error, match="ERR_CERT_AUTHORITY_INVALID"):
            page.goto(f"{url}live?model=srnn")
        page.get_by_role("button", name="Advanced").click()
        page.locator("#proceed-link").click()
        speak_live(page)

        dialog = invitation(page)
        expect_code(dialog, url)
        expect(dialog).to_contain_text(fingerprint(certificate_for(["127.0.0.1"])))
        dialog.get_by_text("This page, with my choices").click()
        expect_code(dialog, f"{url}live?model=srnn")


@pytest.mark.parametrize("host", [True, False])
def test_only_the_host_can_invite_a_class(run_page, monkeypatch, host):
    monkeypatch.setattr(serving, "serves_others", lambda: True)
    buttons = run_page("pages/guide/start.py", host=host).sidebar.button
    assert ("Invite the class" in [button.label for button in buttons]) is host


@pytest.fixture(scope="module")
def department(browser, tmp_path_factory):
    """The manual's command and nginx block. Returns the proxy's address and the app's own."""
    outer, inner, certificate = free_port(), free_port(), certificate_for(["localhost"])
    block = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
    command = re.search(r"^asrcore app (--behind-proxy .*)", MANUAL, re.MULTILINE)[1]
    options = shlex.split(command.replace("speech.example.edu", f"localhost:{outer}"))
    for printed, here in {
        "listen 443": f"listen 127.0.0.1:{outer}",
        "speech.example.edu": "localhost",
        "/etc/ssl/speech.pem": str(certificate),
        "/etc/ssl/speech.key": str(certificate),
        "127.0.0.1:8501": f"127.0.0.1:{inner}",
    }.items():
        assert printed in block
        block = block.replace(printed, here)
    with ExitStack() as servers:
        servers.enter_context(nginx(tmp_path_factory.mktemp("nginx"), block))
        servers.enter_context(app(*options, "--port", str(inner), until="Nobody is the host"))
        yield options[1], f"http://localhost:{inner}{urlsplit(options[1]).path}"


def test_behind_the_proxy_nobody_is_the_host(visit, department):
    for url in department:
        page = visit(TRAINING, url=url, ignore_https_errors=True)
        expect(page.get_by_text(ONLY_THE_HOST)).to_be_visible()


def test_live_downloads_and_links_pass_the_proxy(visit, department):
    url, _ = department
    page = visit("live?model=srnn", url=url, ignore_https_errors=True)
    speak_live(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Transcript").click()
    line = page.locator(".live .lines .final").first.evaluate("line => line.firstChild.data")
    assert line in download.value.path().read_text("utf-8")

    page.get_by_role("button", name="Transcribe").click()
    expect(page.get_by_text("srnn reads")).to_be_visible()
    expect(page).to_have_url(re.compile(rf"^{url}/\?.*model=srnn"))
    page.wait_for_function("document.querySelector('.st-key-asr-player audio')?.duration > 0")
    dialog = invitation(page)
    dialog.get_by_text("This page, with my choices").click()
    expect_code(dialog, f"{url}/?model=srnn")

    page.goto(f"{url}?model=gru")  # as somebody would type it, with no slash
    expect(page.get_by_text("gru reads")).to_be_visible()


def test_an_upload_of_the_largest_size_passes_the_proxy(visit, department, tmp_path):
    page = visit("?model=srnn", url=department[0], ignore_https_errors=True)
    megabytes = int(re.search(r"files of (\d+) MB", MANUAL)[1])
    expect(page.get_by_test_id("stFileUploaderDropzone")).to_contain_text(f"{megabytes}MB")
    chunks = wav_bytes(read_audio(EXAMPLES / "river.flac").samples)[12:]
    size = megabytes * 10**6
    padding = size - 20 - len(chunks)
    with open(tmp_path / "large.wav", "wb") as large:  # a reader skips a chunk named JUNK
        large.write(struct.pack("<4sI4s4sI", b"RIFF", size - 8, b"WAVE", b"JUNK", padding))
        large.seek(padding, os.SEEK_CUR)
        large.write(chunks)
    page.locator("input[type=file]").set_input_files(large.name)
    expect(page.get_by_text("large.wav · 10.5 s")).to_be_visible()


@pytest.mark.parametrize(
    "headers",
    [
        "",
        "proxy_set_header Host $http_host;",
        "proxy_set_header Origin http://$proxy_host;",
    ],
    ids=["bare", "with the name passed on", "with nothing to tell it from a browser"],
)
def test_a_proxy_that_the_app_was_not_told_of_makes_no_host(visit, app_url, tmp_path, headers):
    port, inner = free_port(), urlsplit(app_url).port
    location = f"location / {{ proxy_pass http://127.0.0.1:{inner}; {WEBSOCKETS} {headers} }}"
    with nginx(tmp_path, f"server {{ listen 127.0.0.1:{port}; {location} }}"):
        page = visit(TRAINING, url=f"http://localhost:{port}")
        expect(page.get_by_text(ONLY_THE_HOST)).to_be_visible()


def test_alone_on_localhost_one_is_the_host_and_has_nobody_to_invite(visit):
    page = visit(TRAINING)
    expect(page.get_by_text("2. The network")).to_be_visible()
    expect(page.get_by_text(ONLY_THE_HOST)).to_have_count(0)
    expect(page.get_by_role("button", name="Invite the class")).to_have_count(0)
