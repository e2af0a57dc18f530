"""`asrcore app`: start the Streamlit server."""

import argparse
import os
import socket
import sys
from pathlib import Path
from threading import Thread

import psutil

from asrcore.commands import DEVICE_HELP
from asrcore.cores import spare_a_core
from asrcore.server.hosts import LOOPBACK
from asrcore.store import ROOT

_EVERYWHERE = ("0.0.0.0", "::")
_STREAMLIT_OPTIONS = {
    "server.sslCertFile": "a TLS certificate, to serve HTTPS",
    "server.sslKeyFile": "its private key",
    "server.headless": "true: do not open a browser",
}
_NO_TLS = (
    "Browsers give the microphone only to localhost or HTTPS, so visitors can upload but not "
    "record. For HTTPS, add --server.sslCertFile and --server.sslKeyFile."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="localhost", help="0.0.0.0 serves other machines too")
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    parser.add_argument("--device", help=DEVICE_HELP)
    parser.add_argument(
        "--memory", metavar="GB", help="for all visitors' recordings and results; default: 3"
    )
    parser.add_argument(
        "--clips", type=Path, metavar="FOLDER", help="recordings to offer to every visitor"
    )
    for option, summary in _STREAMLIT_OPTIONS.items():
        parser.add_argument(f"--{option}", metavar="VALUE", help=summary)


def run(args: argparse.Namespace) -> int:
    spare_a_core()
    if args.memory:  # before the budget is imported, which reads this
        os.environ["ASRCORE_MEMORY_GB"] = args.memory
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.web.cli import main as streamlit

    from asrcore.server.budget import total_bytes
    from asrcore.server.examples import SHARED_FOLDER, shared_clips
    from asrcore.ui.shared.warm_up import warm_up

    total_bytes()  # refuse a senseless budget here, not on every page
    if args.clips:
        folder = args.clips.expanduser().resolve()
        clips = shared_clips(folder)
        transcribed = sum(bool(clip.utterance.text) for clip in clips)
        print(f"Sharing {len(clips)} clips, {transcribed} with a transcript.", file=sys.stderr)
        os.environ[SHARED_FOLDER] = str(folder)
    if args.device:
        from asrcore.devices import choose_device

        choose_device(args.device)  # refuse a missing device here, not on every page
        os.environ["ASRCORE_DEVICE"] = args.device
    options = streamlit_options(args)
    if args.host in _EVERYWHERE:
        print(f"Other machines put {_own_addresses()} in place of localhost.", file=sys.stderr)
    if args.host not in LOOPBACK and "server.sslCertFile" not in options:
        print(_NO_TLS, file=sys.stderr)
    # Until it meets st.navigation, Streamlit lays pages/ out by itself and a link finds no page.
    PagesManager.uses_pages_directory = False
    Thread(target=warm_up, daemon=True).start()
    flags = [f"--{option}={value}" for option, value in options.items()]
    streamlit(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")
    return 0


def streamlit_options(args: argparse.Namespace) -> dict[str, object]:
    """Return the Streamlit settings that take the place of those in .streamlit/config.toml."""
    options = {"server.address": args.host, "server.port": args.port}
    options |= {option: vars(args)[option] for option in _STREAMLIT_OPTIONS}
    if args.host not in _EVERYWHERE:
        options["browser.serverAddress"] = args.host
    if args.host not in LOOPBACK and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        options["server.allowedHosts"] = "*"  # a class may know this machine by any name
    return {option: value for option, value in options.items() if value is not None}


def _own_addresses() -> str:
    links = (link for card in psutil.net_if_addrs().values() for link in card)
    found = [link.address for link in links if link.family == socket.AF_INET]
    return " or ".join(a for a in found if not a.startswith("127.")) or socket.gethostname()
