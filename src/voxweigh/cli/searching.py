"""Galleries, identification and diarization."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import voxweigh
from voxweigh.cli import options, outputs
from voxweigh.cli.options import Command
from voxweigh.errors import InputError, UnsuitableError, VoxweighError

if TYPE_CHECKING:
    from voxweigh.search.enroll import Outcome
    from voxweigh.search.gallery import EnrolledRecording
    from voxweigh.search.identifications import Identification

# Each action, with the fewest and the most names that it takes.
_ACTIONS = {
    "list": (0, 0),
    "recordings": (0, 1),
    "rename": (2, 2),
    "remove": (1, 10**6),
    "remove-recording": (2, 10**6),
    "export": (1, 1),
    "upgrade": (0, 0),
}
_ACTIONS_HELP = (
    "list (the default); recordings [NAME]; rename OLD NEW; remove NAME...; "
    "remove-recording NAME NUMBER...; export F.csv|F.npz; upgrade"
)
_GALLERY_ENDINGS = (".db", ".gallery", ".sqlite")
_ADVICE = {
    "other_voice": "If it is right, enrol with --trust-names.",
    "several_voices": "Use --times, or --voice and perhaps --speakers.",
}
_PICTURES = (".svg", ".png")
_TURNS = (".rttm", ".TextGrid", *_PICTURES)


def _enroll_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gallery", metavar="GALLERY", help="its file, which is made if missing")
    parser.add_argument("name", metavar="NAME", nargs="?", help="the speaker's name")
    parser.add_argument("files", metavar="FILE", nargs="*", help="recordings, or folders of them")
    parser.add_argument(
        "--manifest", metavar="M", help="a table with path and speaker, or a folder of speakers"
    )
    options.where(parser, "filter the manifest, as in split=known")
    parser.add_argument(
        "--trust-names", action="store_true", help="enrol even what sounds like another speaker"
    )
    _batch_arguments(parser)


def _batch_arguments(parser: ArgumentParser) -> None:
    options.method(parser)
    options.exact(parser)
    options.scheduler(parser)
    options.selection(parser.add_argument_group("part of each recording"))


def _enroll(args: Namespace) -> None:
    from voxweigh.cli import arguments, show

    selected = arguments.stated(args, *options.SELECTION)
    if (args.name or selected) if args.manifest else (args.where or not args.files):
        raise InputError("Use `enroll GALLERY NAME FILE...`, or `enroll GALLERY --manifest M`.")
    if args.name and (os.path.isfile(args.name) or args.name.lower().endswith(_GALLERY_ENDINGS)):  # noqa: PTH113
        raise InputError(f"{args.name}: is a file, not a name. Use `enroll GALLERY NAME FILE...`.")
    exists = Path(args.gallery).exists()
    if exists:
        settings = arguments.stated(args, "profile", "systems")
        settings["encoder"] = arguments.encoder(args)
    else:
        settings = arguments.method(args)
    settings |= arguments.stated(args, "trust_names", "exact")
    if args.manifest:
        result = voxweigh.enroll_manifest(args.gallery, args.manifest, where=args.where, **settings)
    else:
        result = voxweigh.enroll(args.gallery, args.name, *arguments.sources(args), **settings)
    data = result.to_dict()
    labels = {"gallery": "Gallery", "profile": "Profile", "voices": "Voices"}
    labels |= {"enrolled": "Files enrolled", "already": "Already there", "refused": "Refused"}
    show.result(args, data, lambda: show.facts((text, data[key]) for key, text in labels.items()))
    for note in result.notes:
        show.note(note)
    _report_errors([_with_advice(each) for each in result.files])


def _with_advice(outcome: Outcome) -> VoxweighError | None:
    if outcome.finding and outcome.finding.code in _ADVICE:
        return UnsuitableError(f"{outcome.error} {_ADVICE[outcome.finding.code]}")
    return outcome.error


def _gallery_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gallery", metavar="GALLERY", help="a file made by `enroll`")
    parser.add_argument(
        "action",
        metavar="ACTION",
        nargs="?",
        default="list",
        help=_ACTIONS_HELP,
    )
    parser.add_argument("names", metavar="NAME", nargs="*", help="what the action needs")
    outputs.add_overwrite(parser)


def _gallery(args: Namespace) -> None:
    from voxweigh.cli import show

    path, action = args.gallery, args.action
    if path in _ACTIONS and not Path(path).exists():  # as in `gallery list voices.db`
        path, action = action, path
    fewest, most = _ACTIONS.get(action, (1, 0))
    if not fewest <= len(args.names) <= most:
        raise InputError(f"After the gallery, give one of these: {_ACTIONS_HELP}.")
    if action == "export":
        outputs.check(args.names[0], (".csv", ".npz"), [path], overwrite=args.overwrite)
    if action == "upgrade":
        for name in voxweigh.upgrade_gallery(path):
            show.note(f"{name}: is gone or changed, so it has no fingerprint. Enrol it anew.")
    recordings: list[EnrolledRecording] = []
    with voxweigh.Gallery(path) as gallery:
        if action == "recordings":
            recordings = gallery.recordings(*args.names)
        elif action == "remove-recording":
            gallery.remove_recordings(args.names[0], *map(_recording_number, args.names[1:]))
        elif action == "export":
            gallery.export(args.names[0], overwrite=args.overwrite)
        elif action in ("rename", "remove"):
            getattr(gallery, action)(*args.names)
        about = {"gallery": path, "profile": gallery.profile_name, "systems": gallery.systems}
        voices = gallery.voices() if action == "list" or args.json else []
        count = len(gallery)

    def as_text() -> None:
        method = f"{gallery.profile_name} ({', '.join(gallery.systems)})"
        show.facts([("Gallery", path), ("Profile", method), ("Voices", count)])
        if voices:
            rows = [[each.name, str(each.recordings), f"{each.speech_s:.0f} s"] for each in voices]
            show.table([["Name", "Recordings", "Speech"], *rows])
        if recordings:
            header = ["Name", "Number", "Speech", "Added", "File"]
            show.table([header, *map(_recording_row, recordings)])

    listed = {"voices": [*map(asdict, voices)], "recordings": [*map(asdict, recordings)]}
    show.result(args, about | listed, as_text)
    if action == "export":
        show.written("Export", args.names[0])


def _recording_number(word: str) -> int:
    if not word.isdecimal():
        raise InputError(
            f"{word}: is not a recording's number. The action `recordings` lists them."
        )
    return int(word)


def _recording_row(recording: voxweigh.EnrolledRecording) -> list[str]:
    part = " ".join(f"{name}={value}" for name, value in recording.settings.items())
    speech, day = f"{recording.speech_s:.0f} s", recording.added.partition("T")[0]
    return [
        recording.speaker,
        str(recording.number),
        speech,
        day,
        f"{recording.path} {part}".strip(),
    ]


def _identify_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gallery", metavar="GALLERY", help="a file made by `enroll`")
    parser.add_argument("files", metavar="FILE", nargs="+", help="recordings, or folders of them")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="candidates; default: 10")
    outputs.add(
        parser,
        [".csv"],
        claim=True,
        metavar="OUT.csv",
        help="write a row for each candidate",
    )
    _batch_arguments(parser)
    options.resume(parser)
    options.population(parser)


def _identify(args: Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.search.identifications import write_identifications

    sources, basis = arguments.sources(args), arguments.basis(args)
    settings = arguments.stated(args, "top", "profile", "systems", "exact", "resume")
    settings["encoder"] = arguments.encoder(args)
    found = voxweigh.identify(args.gallery, *sources, **basis, **settings)
    if args.output:
        write_identifications(args.output, found)
        show.written("Candidates", args.output)
    show.result(args, [each.to_dict() for each in found], lambda: _show_identified(found))
    _report_errors([each.error for each in found])


def _show_identified(found: Sequence[Identification]) -> None:
    from voxweigh.cli import show
    from voxweigh.report.candidates import candidate_table
    from voxweigh.report.phrases import spans_text
    from voxweigh.search.identifications import shared_notes

    shared = shared_notes(found)
    for each in (each for each in found if not each.error):
        facts = [("File", each.label)]
        if each.voices_searched > 1:
            facts.append(("Turns", spans_text(each.spans_s)))
        facts += [("Speaker", each.speaker or "none"), ("", each.decision)]
        facts += [("Profile", each.profile)]
        show.facts(facts + [("Note", note) for note in each.notes if note not in shared])
        table = candidate_table(each)
        show.table([table.header, *table.rows])
        print()
    if shared:
        show.facts(("All files" if len(found) > 1 else "Note", note) for note in shared)


def _diarize_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recording")
    outputs.add(
        parser,
        _TURNS,
        claim=True,
        metavar="OUT",
        action="append",
        default=[],
        help="write .rttm, .TextGrid, or a timeline as .svg or .png; may be repeated",
    )
    parser.add_argument("--gallery", metavar="G", help="name the speakers that it holds")
    parser.add_argument(
        "--profile",
        choices=("neural", "classic"),
        help="default: neural, if its weights are installed",
    )
    options.exact(parser)
    group = parser.add_argument_group("part of the recording")
    options.selection(group, without=["voice", *options.SPOKEN_CONTENT])


def _diarize(args: Namespace) -> None:
    from voxweigh.cli import arguments, show
    from voxweigh.findings import clock

    found = voxweigh.diarize(
        arguments.source(args, args.file),
        gallery=args.gallery,
        exact=args.exact,
        **arguments.method(args),
    )
    for path in args.output:
        if Path(path).suffix.lower() in _PICTURES:
            from voxweigh.report.timeline import write_timeline

            write_timeline(found, path)
        else:
            found.write(path)
        show.written("Turns", path)

    def as_text() -> None:
        rows = [("File", args.file), ("Profile", found.profile), ("Speakers", len(found.speakers))]
        if found.gallery_profile:
            rows.append(("Named by", f"the gallery's profile, {found.gallery_profile}"))
        rows += [(each.speaker, f"{each.speech_s:.1f} s of speech") for each in found.speakers]
        show.facts(rows + [("Note", note) for note in found.notes])
        if found.turns and not args.output:
            turns = [[clock(turn.start_s), clock(turn.end_s), turn.label] for turn in found.turns]
            show.table([["From", "To", "Speaker"], *turns])

    show.result(args, found.to_dict(), as_text)


def _report_errors(errors: Sequence[VoxweighError | None]) -> None:
    """Bad files are reported; only where every file is bad does the command fail."""
    from voxweigh.cli import show

    found = [error for error in errors if error]
    failure = max(found, key=lambda each: each.exit_status) if len(found) == len(errors) else None
    for error in found:
        if error is not failure:
            show.error(error)
    if failure:
        raise failure


COMMANDS = {
    "enroll": Command("add voices to a gallery", _enroll_arguments, _enroll, ("enrol",)),
    "gallery": Command("list, rename, remove or export voices", _gallery_arguments, _gallery),
    "identify": Command("which enrolled speaker each voice is", _identify_arguments, _identify),
    "diarize": Command("who spoke when", _diarize_arguments, _diarize),
}
