"""asrcore app"""

import argparse
import os
import sys
from importlib import import_module
from threading import Thread

from asrcore.store import ROOT

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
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
    parser.add_argument("--device", help="cpu, cuda or mps (default: the best that works)")
    for option, summary in _STREAMLIT_OPTIONS.items():
        parser.add_argument(f"--{option}", metavar="VALUE", help=summary)


def run(args: argparse.Namespace) -> int:
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.web.cli import main as streamlit

    given = vars(args)
    options = {"server.address": args.host, "server.port": args.port}
    options |= {option: given[option] for option in _STREAMLIT_OPTIONS}
    if args.host not in _LOOPBACK and not options["server.sslCertFile"]:
        print(_NO_TLS, file=sys.stderr)
    if args.device:
        from asrcore.devices import choose_device

        choose_device(args.device)  # refuse a missing device here, not on every page
        os.environ["ASRCORE_DEVICE"] = args.device
    # Until it meets st.navigation, Streamlit lays pages/ out by itself and a link finds no page.
    PagesManager.uses_pages_directory = False
    Thread(target=import_module, args=["torch"], daemon=True).start()  # while the browser opens
    flags = [f"--{option}={value}" for option, value in options.items() if value is not None]
    streamlit(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")
    return 0
