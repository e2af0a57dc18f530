"""The addresses at which visitors reach the server. Finding them sends nothing to any host."""

import os
import socket
from ipaddress import IPv4Address
from urllib.parse import SplitResult, urlsplit

import psutil

from asrcore.errors import InputError

LOOPBACK = ("localhost", "127.0.0.1", "::1")  # .streamlit/config.toml allows the same names
EVERYWHERE = ("0.0.0.0", "::")
PROXY_SETTING = "ASRCORE_BEHIND_PROXY"  # the environment variable that `--behind-proxy` sets

# How systems name the interfaces of containers, virtual machines and VPNs, in lower case.
_VIRTUAL = (
    *("docker", "br-", "bridge", "veth", "virbr", "lxc", "lxd", "podman", "cni"),
    *("vbox", "virtualbox", "vmnet", "vmware"),
    *("tun", "tap", "utun", "wg", "tailscale", "zt", "ppp"),
)


def reachable_hosts(bound_to: str) -> list[str]:
    """Return the addresses of a server that is bound to this one, the likeliest for a class first.

    The list is empty if the server is bound to every network, and the machine is on none.
    """
    if bound_to not in EVERYWHERE:
        return [bound_to]
    down = {name for name, state in psutil.net_if_stats().items() if not state.isup}
    found = [
        (name, IPv4Address(link.address))
        for name, links in psutil.net_if_addrs().items()
        for link in links
        if link.family == socket.AF_INET and name not in down
    ]
    found.sort(key=lambda pair: (pair[0].lower().startswith(_VIRTUAL), pair[1].is_link_local))
    return [str(address) for _, address in found if not address.is_loopback]


def proxy_url() -> str | None:
    """Return the address that visitors type, if the server stands behind a reverse proxy."""
    return os.environ.get(PROXY_SETTING)


def read_proxy_url(typed: str) -> SplitResult:
    """Return the parts of the address that visitors type. Its path has no slash at the end."""
    try:
        url = urlsplit(typed.strip().rstrip("/"))
        is_usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or url.query or url.fragment or url.username:
        raise InputError(
            f"--behind-proxy {typed}: give the address that visitors will type, "
            "such as https://speech.example.edu/asrcore"
        )
    return url
