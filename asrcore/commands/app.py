"""`asrcore app`: start the Streamlit server, for one person, a class or a department."""

import argparse
import os
import sys
import time
from io import StringIO
from pathlib import Path
from textwrap import fill
from threading import Thread

from asrcore.commands import DEVICE_HELP
from asrcore.cores import spare_a_core
from asrcore.errors import InputError
from asrcore.server.addresses import (
    EVERYWHERE,
    LOOPBACK,
    PROXY_SETTING,
    proxy_url,
    reachable_hosts,
    read_proxy_url,
)
from asrcore.store import ROOT

Options = dict[str, object]

_USUAL_PORT = 8501
_CERTIFICATE, _KEY = "server.sslCertFile", "server.sslKeyFile"
_STREAMLIT_OPTIONS = {
    _CERTIFICATE: "a TLS certificate of your own, to serve HTTPS",
    _KEY: "its private key",
    "server.headless": "true: do not open a browser",
}
_WHITE_ON_BLACK, _PLAIN = "\033[97;40m", "\033[0m"


def configure(parser: argparse.ArgumentParser) -> None:
    audience = parser.add_mutually_exclusive_group()
    audience.add_argument(
        "--class",
        dest="for_class",
        action="store_true",
        help="serve the network over HTTPS, and show the address with a QR code",
    )
    audience.add_argument(
        "--behind-proxy",
        metavar="URL",
        default=proxy_url(),
        help="the address at which a reverse proxy offers the app; nobody is then the host",
    )
    parser.add_argument("--host", help="default: localhost, or with --class every network")
    parser.add_argument("--port", type=int, help=f"default: the first free one from {_USUAL_PORT}")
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
    options = streamlit_options(args)
    if args.behind_proxy:
        os.environ[PROXY_SETTING] = read_proxy_url(args.behind_proxy).geturl()
    if args.memory:  # before the budget is imported, which reads this
        os.environ["ASRCORE_MEMORY_GB"] = args.memory
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.web.cli import main as streamlit

    from asrcore.server.budget import total_bytes
    from asrcore.ui.shared.serving import ask_no_other_host
    from asrcore.ui.shared.warm_up import warm_up

    total_bytes()  # refuse a senseless budget here, not on every page
    if args.clips:
        _share_clips(args.clips.expanduser().resolve())
    if args.device:
        from asrcore.devices import choose_device

        choose_device(args.device)  # refuse a missing device here, not on every page
        os.environ["ASRCORE_DEVICE"] = args.device
    ask_no_other_host()
    # Until it meets st.navigation, Streamlit lays pages/ out by itself and a link finds no page.
    PagesManager.uses_pages_directory = False
    Thread(target=warm_up, args=[_serves_others(args)], daemon=True).start()
    if _serves_others(args):
        Thread(target=_invite_when_ready, daemon=True).start()
    flags = [
        f"--{option}={value}"
        for option, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    streamlit(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")
    return 0


def streamlit_options(args: argparse.Namespace) -> Options:
    """Return the Streamlit settings that take the place of those in .streamlit/config.toml."""
    host = args.host or (EVERYWHERE[0] if args.for_class else LOOPBACK[0])
    options: Options = {"server.address": host}
    if host not in EVERYWHERE:
        options["browser.serverAddress"] = host
    if host not in LOOPBACK:
        options["server.allowedHosts"] = "*"  # a class may know this machine by any name
    if args.behind_proxy is not None:
        options = _proxy_options(args.behind_proxy) | options
    if _serves_others(args):
        options["logger.hideWelcomeMessage"] = "true"  # the invitation takes its place
    if "STREAMLIT_SERVER_ALLOWED_HOSTS" in os.environ:
        options.pop("server.allowedHosts", None)

    given = {option: vars(args)[option] for option in _STREAMLIT_OPTIONS}
    given["server.port"] = args.port
    options |= {option: value for option, value in given.items() if value is not None}
    if (_CERTIFICATE in options) != (_KEY in options) and args.for_class:
        raise InputError(f"give both --{_CERTIFICATE} and --{_KEY}, or neither")
    has_certificate = _CERTIFICATE in options or "STREAMLIT_SERVER_SSL_CERT_FILE" in os.environ
    if args.for_class and not has_certificate:
        from asrcore.server.certificate import certificate_for

        options[_CERTIFICATE] = options[_KEY] = certificate_for([*reachable_hosts(host), *LOOPBACK])
    return options


def _serves_others(args: argparse.Namespace) -> bool:
    return bool(args.for_class or args.behind_proxy) or args.host not in (None, *LOOPBACK)


def _proxy_options(typed: str) -> Options:
    """Return settings that work whether or not the proxy passes on the name that was asked for."""
    url = read_proxy_url(typed)
    return {
        "server.baseUrlPath": url.path,
        "server.allowedHosts": [url.hostname, *LOOPBACK],
        "server.corsAllowedOrigins": f"{url.scheme}://{url.netloc}",
        # The proxy would not follow the app to the next free port.
        "server.port": os.environ.get("STREAMLIT_SERVER_PORT", _USUAL_PORT),
        "server.headless": "true",
    }


def _share_clips(folder: Path) -> None:
    from asrcore.server.examples import SHARED_FOLDER, shared_clips

    clips, notes = shared_clips(folder)
    transcribed = sum(bool(clip.utterance.text) for clip in clips)
    print(f"Sharing {len(clips)} clips, {transcribed} with a transcript.", file=sys.stderr)
    for note in notes:
        print(note, file=sys.stderr)
    os.environ[SHARED_FOLDER] = str(folder)


def _invite_when_ready() -> None:
    """Print how others can join. The port is known only when the server has started."""
    from streamlit.runtime import Runtime, RuntimeState

    while not Runtime.exists() or Runtime.instance().state == RuntimeState.INITIAL:
        time.sleep(0.05)
    print("", *_invitation(), "", sep="\n", flush=True)


def _invitation() -> list[str]:
    from streamlit import get_option

    from asrcore.ui.shared import serving

    urls, bound_to = serving.class_urls(), get_option("server.address")
    own_url = serving.url_at(LOOPBACK[0] if bound_to in EVERYWHERE else bound_to)
    if proxy_url():
        return [f"Serving {own_url} for the proxy at {urls[0]}", "Nobody is the host."]

    lines = [serving.NO_NETWORK]
    if urls:
        lines = [*_qr_code(urls[0]), "", f"The class opens  {urls[0]}"]
        lines += [f"             or  {url}" for url in urls[1:]]
    if bound_to in (*EVERYWHERE, *LOOPBACK):
        lines.append(f"You open         {own_url}  and can project this from the sidebar")
    else:
        lines.append(f"Nobody is the host, since localhost is not served with --host {bound_to}.")
    if fingerprint := serving.own_fingerprint():
        ways = serving.WAYS_PAST_THE_WARNING.items()
        lines += ["", fill(serving.WARNING_EXPECTED, 80)]
        lines += [f"  {browser + ':':15}{steps}" for browser, steps in ways]
        lines += ["", "The certificate's SHA-256 fingerprint is", fingerprint]
    elif not own_url.startswith("https:"):
        lines += ["", fill(serving.NO_MICROPHONE, 80)]
    return lines


def _qr_code(url: str) -> list[str]:
    """Return the lines of a QR code, in which the light squares are the ones drawn."""
    import segno

    drawing = StringIO()
    segno.make_qr(url).terminal(drawing, compact=True)
    lines = drawing.getvalue().splitlines()
    # On a light terminal the code would be a negative, which not every phone reads.
    has_colours = sys.stdout.isatty() and (os.name != "nt" or "WT_SESSION" in os.environ)
    return [f"{_WHITE_ON_BLACK}{line}{_PLAIN}" for line in lines] if has_colours else lines
