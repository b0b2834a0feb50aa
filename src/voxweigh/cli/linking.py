"""Finding the voices that recur across a pile of recordings."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import voxweigh
from voxweigh.cli import options, outputs
from voxweigh.cli.options import Command

if TYPE_CHECKING:
    from voxweigh.search.links import Links


def _link_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="recordings, or folders of them")
    outputs.add(
        parser,
        (".csv", ".rttm"),
        claim=True,
        metavar="OUT.csv|OUT.rttm",
        action="append",
        default=[],
        help="write a table of the voices, or their turns under the groups' names; may be repeated",
    )
    outputs.add(
        parser,
        (".csv",),
        "--manifest",
        claim=True,
        metavar="M.csv",
        help="write the voices as a manifest for `enroll`",
    )
    options.report(parser)
    parser.add_argument("--gallery", metavar="G", help="name the groups that it knows")
    options.method(parser)
    options.exact(parser)
    options.scheduler(parser)
    options.resume(parser)
    group = parser.add_argument_group("part of each recording")
    options.selection(group, without=["voice", *options.SPOKEN_CONTENT])


def _link(args: Namespace) -> None:
    from voxweigh.cli import arguments, show

    if args.gallery:
        settings = arguments.stated(args, "gallery", "profile", "systems")
        settings["encoder"] = arguments.encoder(args)
    else:
        settings = arguments.method(args)
    settings |= arguments.stated(args, "exact", "resume")
    links = voxweigh.link(*arguments.sources(args), **settings)
    if not links.voices:
        *others, (_, last) = links.refused
        for _, error in others:
            show.error(error)
        raise last
    for path in args.output:
        if Path(path).suffix.lower() == ".rttm":
            links.write_turns(path)
            show.written("Turns", path)
        else:
            links.write_table(path)
            show.written("Voices", path)
    if args.manifest:
        links.write_manifest(args.manifest)
        show.written("Manifest", args.manifest)
    arguments.write_reports(args, links)
    show.result(args, links.to_dict(), lambda: _show_links(links))
    for _, error in links.refused:
        show.error(error)


def _show_links(links: Links) -> None:
    from voxweigh.cli import show
    from voxweigh.report import links as report

    show.facts(report.summary_rows(links))
    tables = [(report.group_title(each), report.member_table(links, each)) for each in links.groups]
    tables.append(("Doubtful links, which were not made", report.doubtful_table(links)))
    tables.append(("Left out", report.left_out_table(links)))
    for title, table in tables:
        if table.rows:
            print()
            show.paragraph(title)
            show.table([table.header, *table.rows])
    print()
    show.facts(("Note", note) for note in links.notes)


COMMANDS = {"link": Command("which voices recur across recordings", _link_arguments, _link)}
