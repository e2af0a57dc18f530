"""Who counts as the host, and which names the server answers to. Only loopback is used."""

import os
import socket
import sys
from argparse import ArgumentParser
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
from conftest import serve
from streamlit.runtime import Runtime
from streamlit.web.server.server_util import is_url_from_allowed_origins

from asrcore.commands import app
from asrcore.errors import InputError
from asrcore.server import hosts
from asrcore.server.addresses import reachable_hosts
from asrcore.server.hosts import is_local
from asrcore.store import ROOT
from asrcore.ui.shared import serving, visitors


@pytest.mark.parametrize(
    ("address", "headers", "local"),
    [
        (None, {"Host": "localhost:8501", "Origin": "http://localhost:8501"}, True),
        (None, {"Host": "[::1]:8501", "Origin": "http://[::1]:8501"}, True),
        ("192.0.2.7", {"Host": "localhost:8501"}, False),
        (None, {"Host": "localhost:8501", "X-Forwarded-For": "127.0.0.1"}, False),
        (None, {"Host": "127.0.0.1:8501", "Origin": "https://class.example"}, False),
        (None, {"Host": "127.0.0.1:8501", "Origin": "http://localhost:8080"}, False),
        (None, {"Host": "localhost:8501", "X-Forwarded-Proto": "https"}, False),
        (None, {"Host": "localhost.example"}, False),
        (None, {"Host": "[broken"}, False),
    ],
)
def test_only_a_direct_visitor_on_this_machine_is_the_host(address, headers, local):
    assert is_local(address, headers) is local


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says whose a socket is")
def test_our_own_connection_is_the_hosts_only_while_it_is_open():
    with socket.create_server(("127.0.0.1", 0)) as server:
        client = socket.create_connection(server.getsockname())
        with server.accept()[0] as accepted:
            ports = client.getsockname()[1], server.getsockname()[1]
            assert hosts.is_own_program(*ports)
            client.close()
            accepted.recv(1)
            assert not hosts.is_own_program(*ports)


@pytest.mark.parametrize(("user", "own"), [(1000, True), (0, True), (33, False)])
def test_another_accounts_connection_is_not_the_hosts(user, own, tmp_path, monkeypatch):
    table = tmp_path / "tcp"
    table.write_text(
        "sl local_address rem_address st tx_queue rx_queue tr tm->when retrnsmt uid timeout\n"
        "0: 0100007F:2135 0100007F:0001 01 0:0 0:0 0 1000 0\n"
        f"1: 0100007F:0001 0100007F:2135 01 0:0 0:0 0 {user} 0\n"
    )
    monkeypatch.setattr(hosts, "_SOCKET_TABLES", [table])
    monkeypatch.setattr(os, "geteuid", lambda: 1000, raising=False)
    assert hosts.is_own_program(1, 8501) is own


def test_a_visitor_whose_connection_has_just_closed_is_not_the_host(monkeypatch):
    run = SimpleNamespace(session_id="gone")
    monkeypatch.setattr(visitors, "get_script_run_ctx", lambda **_: run)
    monkeypatch.setattr(Runtime, "_instance", SimpleNamespace(get_client=lambda _: None))
    assert not visitors.is_host()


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


def test_a_class_gets_every_network_and_a_certificate_unless_it_brings_one():
    options = options_for("--class")
    assert options["server.address"] == "0.0.0.0"
    assert options["server.sslCertFile"].exists()
    own = options_for("--class", "--server.sslCertFile", "c", "--server.sslKeyFile", "k")
    assert (own["server.sslCertFile"], own["server.sslKeyFile"]) == ("c", "k")
    with pytest.raises(InputError, match="both"):
        options_for("--class", "--server.sslKeyFile", "k")


def test_behind_a_proxy_the_app_stays_on_localhost_and_on_its_port():
    options = options_for("--behind-proxy", "https://Speech.example/")
    assert (options["server.address"], options["server.port"]) == ("localhost", 8501)
    assert options["server.baseUrlPath"] == ""
    assert options["server.allowedHosts"][0] == "speech.example"


@pytest.mark.parametrize("url", ["", "speech.example", "/asr", "https://a:b", "https://a/?b=c"])
def test_a_proxys_address_must_be_whole(url):
    with pytest.raises(InputError, match="give the address that visitors will type"):
        options_for("--behind-proxy", url)


def test_the_real_network_comes_before_containers_and_vpns(monkeypatch):
    cards = {"lo": "127.0.0.1", "docker0": "192.0.2.1", "eth0": "192.0.2.2", "wlan0": "192.0.2.3"}
    links = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address)]
        for name, address in cards.items()
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: links)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {"eth0": SimpleNamespace(isup=False)})
    assert reachable_hosts("0.0.0.0") == ["192.0.2.3", "192.0.2.1"]


def test_no_other_host_is_asked_for_this_machines_address(monkeypatch):
    def refuse(*_, **__):
        pytest.fail("the network was used")

    serving.ask_no_other_host()
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    reachable_hosts("0.0.0.0")
    assert not is_url_from_allowed_origins("https://class.example")
