"""How a gallery writes an enrolled recording into its rows, and reads it back."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from voxweigh.arrays import Arrays
from voxweigh.audio.recording import Recording
from voxweigh.audio.source import SETTINGS, Source, format_times
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.exhibit_files import exhibit_entry, exhibit_from

# A label file may change or go, so the times that it gave are kept in its place. So are a
# picked voice's, which then need no number of speakers.
KEPT_SETTINGS = [name for name in SETTINGS if name not in ("labels", "tier", "label", "speakers")]


def kept_settings(source: Source) -> dict[str, Any]:
    """Return the settings of a source that select its part without any label file."""
    settings = {name: getattr(source, name) for name in KEPT_SETTINGS}
    settings["channel"] = source.chosen_channel()
    settings["times"] = format_times(source.spans() or (), 4)
    if source.phones:
        settings["phones"] = str(Path(source.phones).absolute())
    return {name: value for name, value in settings.items() if value not in (None, "")}


def identity(source: Source, sha256: str) -> str:
    """Return a key for a file and the part that was asked for. It needs no decoding."""
    part = kept_settings(source)
    return json.dumps([sha256, *map(part.get, ("track", "channel", "times", "voice"))])


def selection(recording: Recording) -> str:
    """Return a key for a file and the part that was used, however that was asked for."""
    spans = np.round(recording.spans, 3).tolist()
    return json.dumps([recording.sha256, recording.track, recording.channels_used, spans])


def pack_exhibit(exhibit: Exhibit) -> bytes:
    """Leave out the fingerprint, which is large and which few searches read."""
    header, arrays = exhibit_entry(exhibit, fingerprint=False)
    return _pack({"header": np.bytes_(json.dumps(header)), **arrays})


def unpack_exhibit(path: str, settings: str, packed: bytes) -> Exhibit:
    """Return the exhibit of a row. `path` and `settings` are JSON."""
    arrays = _unpack(packed)
    source = Source(json.loads(path) or "array", **json.loads(settings))
    return exhibit_from(json.loads(arrays.pop("header").item()), arrays, source)


def pack_fingerprint(fingerprint: Fingerprint) -> bytes:
    return _pack(vars(fingerprint))


def unpack_fingerprint(packed: bytes) -> Fingerprint:
    return Fingerprint(**_unpack(packed))


def _pack(arrays: Mapping[str, Any]) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    return packed.getvalue()


def _unpack(packed: bytes) -> Arrays:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        return dict(archive)
