"""Who counts as the host, and which names the server answers to. Only loopback is used."""

from argparse import ArgumentParser
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from conftest import serve

from asrcore.commands import app
from asrcore.server.hosts import is_local
from asrcore.store import ROOT


@pytest.mark.parametrize(
    ("address", "headers", "local"),
    [
        (None, {"Host": "localhost:8501", "Origin": "http://localhost:8501"}, True),
        (None, {"Host": "[::1]:8501", "Origin": "http://[::1]:8501"}, True),
        ("192.0.2.7", {"Host": "localhost:8501"}, False),
        (None, {"Host": "localhost:8501", "X-Forwarded-For": "127.0.0.1"}, False),
        (None, {"Host": "127.0.0.1:8501", "Origin": "https://class.example"}, False),
        (None, {"Host": "localhost.example"}, False),
        (None, {"Host": "[broken"}, False),
    ],
)
def test_only_a_direct_visitor_on_this_machine_is_the_host(address, headers, local):
    assert is_local(address, headers) is local


def is_answered(server, name):
    """Return whether our own server opens a session for a browser that knows it by this name."""
    port = urlsplit(server.url).port
    headers = {
        "Host": f"{name}:{port}",
        "Origin": f"http://{name}:{port}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
        "Sec-WebSocket-Version": "13",
    }
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/_stcore/stream", headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status == 101


def test_a_bare_streamlit_run_answers_only_to_the_names_of_localhost(tmp_path):
    with serve(tmp_path, "streamlit", "run", str(ROOT / "app.py")) as server:
        assert all(is_answered(server, name) for name in ("localhost", "127.0.0.1", "[::1]"))
        assert not is_answered(server, "class.example")


def options_for(*arguments):
    parser = ArgumentParser()
    app.configure(parser)
    return app.streamlit_options(parser.parse_args(arguments))


def test_only_a_server_for_a_class_answers_to_any_name(monkeypatch):
    assert "server.allowedHosts" not in options_for()
    assert options_for("--host", "0.0.0.0")["server.allowedHosts"] == "*"
    monkeypatch.setenv("STREAMLIT_SERVER_ALLOWED_HOSTS", "class.example")
    assert "server.allowedHosts" not in options_for("--host", "0.0.0.0")
