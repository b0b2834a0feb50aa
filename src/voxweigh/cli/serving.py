"""The `serve` command."""

import argparse
import sys
from dataclasses import asdict

from voxweigh.cli.options import Command


def _serve_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: any free one; 8642 with a study")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--max-upload-mb", type=int, metavar="MB", help="default: 2000")
    parser.add_argument(
        "--population", metavar="MANIFEST", help="offered on the Compare and Case pages"
    )
    parser.add_argument("--cohort", metavar="FOLDER", help="offered wherever a cohort is taken")
    parser.add_argument("--gallery", metavar="GALLERY", help="offered wherever a gallery is taken")
    group = parser.add_argument_group("a listening test")
    group.add_argument("--study", metavar="STUDY", help="a folder from `listen create`")
    group.add_argument("--host", help="open it to a network, without the workbench")
    group.add_argument("--public-url", metavar="URL", help="where listeners reach it, if not here")


def _serve(args: argparse.Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.web.server import Addresses, serve

    def as_text(found: Addresses) -> None:
        # Not wrapped: a broken line is a broken link.
        for name, link in ({"Workbench": found.workbench} | found.listeners).items():
            if link:
                print(f"{name}  {link}")

    def started(found: Addresses) -> None:
        show.result(args, asdict(found), lambda: as_text(found))
        if found.workbench:
            show.note("Press Ctrl+C to stop. Uploads are then deleted.")
        else:
            show.note("Press Ctrl+C to stop.")

    names = (
        "port",
        "max_upload_mb",
        "population",
        "cohort",
        "gallery",
        "study",
        "host",
        "public_url",
    )
    # With a study, a listener may be the next to sit at this browser.
    wanted = sys.stdout.isatty() and not (args.no_browser or args.json or args.study)
    serve(open_browser=wanted, on_start=started, **arguments.stated(args, *names))


COMMANDS = {
    "serve": Command("the browser workbench, and listening tests", _serve_arguments, _serve)
}
