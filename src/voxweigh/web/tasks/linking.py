"""The tasks behind linking a folder of calls."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

import voxweigh
from voxweigh.audio.recording import RATE_HZ, read_audio
from voxweigh.audio.source import SETTINGS, Source, format_times
from voxweigh.listening.sounds import as_wav
from voxweigh.web.tasks import Form, Result
from voxweigh.web.worker import explained, report

_GAP_S = 0.6


def link(folder: str, natural: bool, gallery: str) -> Result:
    """Return the voices, each with the `source` by which it is played or enrolled."""
    from voxweigh.casework.verbal_scale import written
    from voxweigh.findings.voices import voice_label
    from voxweigh.report.document import printable
    from voxweigh.report.links import links_document
    from voxweigh.web.tasks.reporting import reported

    report(doing="Finding the voices")
    pile = Source(folder, overrule="synthetic" if natural else None)
    links = voxweigh.link(pile, gallery=gallery or None)
    shown = reported(links_document(links))
    links.write_table(table := "voices.csv")
    links.write_turns(turns := "turns.rttm")
    voices = [
        {
            "label": printable(voice_label(_within(each.path, folder), each.channel, each.voice)),
            "speech_s": each.speech_s,
            "group": each.group,
            "left_out": each.left_out and printable(each.left_out),
            "source": _form(each.source),
        }
        for each in links.voices
    ]
    groups = [asdict(each) | {"weakest": None} for each in links.groups]
    for group in groups:
        if group["weakest_log10_lr"] is not None:
            group["weakest"] = written(group["weakest_log10_lr"])
    return {
        "files": shown["files"] | {"table": table, "turns": turns},
        "figures": [block for block in shown["blocks"] if block["kind"] == "Figures"],
        "voices": voices,
        "groups": groups,
        "doubtful": [asdict(each) | {"lr": written(each.log10_lr)} for each in links.doubtful],
        "refused": [printable(explained(error)) for _, error in links.refused],
        "notes": links.notes,
    }


def excerpts(recordings: Sequence[Form], each_s: float) -> Result:
    """Write the start of each recording's chosen audio, one after another, as one sound.

    Returns:
        The file, and in `starts_s` where each recording begins in it.
    """
    gap = np.zeros(round(_GAP_S * RATE_HZ), np.float32)
    pieces = [np.append(read_audio(Source(**form)).samples(each_s), gap) for form in recordings]
    Path(name := "excerpts.wav").write_bytes(as_wav(np.concatenate(pieces)))
    starts_s = np.cumsum([0, *map(len, pieces[:-1])]) / RATE_HZ
    return {"files": {"sound": name}, "starts_s": starts_s.tolist()}


def corrected(members: Sequence[Form]) -> Result:
    """Write the groups, as the user has corrected them, as a manifest that `enroll` takes."""
    from voxweigh.web.tasks.reporting import write_manifest

    return {"files": {"table": write_manifest(members, "speaker")}}


def _within(path: str, folder: str) -> str:
    return Path(path).relative_to(folder).as_posix()


def _form(source: Source) -> Result:
    settings = {name: getattr(source, name) for name in SETTINGS}
    if spans := source.spans():
        settings["times"] = format_times(spans)
    stated = {name: value for name, value in settings.items() if value is not None}
    return {"audio": source.name, **stated}
