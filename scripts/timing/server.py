"""The app on a free port, and Chromium to visit it."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from playwright.sync_api import Browser, sync_playwright


@contextmanager
def app() -> Iterator[tuple[str, psutil.Process]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["-m", "asrcore", "app", "--port", str(port), "--server.headless", "true"]
    server = psutil.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
    try:
        while not any(link.status == psutil.CONN_LISTEN for link in server.net_connections()):
            if server.poll() is not None:
                raise SystemExit("the app did not start")
            time.sleep(0.05)
        yield f"http://localhost:{port}", server
    finally:
        server.kill()


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    program = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)
