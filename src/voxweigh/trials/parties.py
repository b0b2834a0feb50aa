"""A recording as it is: each voice of each channel examined on its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from voxweigh.arrays import Arrays, Span
from voxweigh.audio.source import Source
from voxweigh.errors import ChoiceError
from voxweigh.features.item import Item
from voxweigh.findings.voices import voice_label
from voxweigh.screening.crosstalk import distinct_channels
from voxweigh.screening.synthetic import load_screen
from voxweigh.screening.turns import spans_alone, spans_of, speakers_in, turns_of
from voxweigh.screening.voices import cut_to_voice, read_voice
from voxweigh.storage import nested, under
from voxweigh.systems.protocol import System
from voxweigh.trials.caching import Entry
from voxweigh.trials.exhibit import Exhibit, embedder_for, examine_item, with_spoof_screen
from voxweigh.trials.exhibit_files import exhibit_entry, exhibit_from


@dataclass(frozen=True)
class Party:
    """One voice of a recording.

    Attributes:
        exhibit: What `compare` would make of this channel and voice, which its source names.
        spans_s: Its turns in seconds of the file, overlap included.
    """

    exhibit: Exhibit
    spans_s: Sequence[Span]

    @property
    def source(self) -> Source:
        return self.exhibit.recording.source

    @property
    def label(self) -> str:
        return voice_label(self.source.name, self.source.channel, self.source.voice)


def examine_parties(source: Source, systems: Mapping[str, System], *, exact: bool) -> list[Party]:
    """Return a party for each voice of each channel. A voice that never speaks alone has none."""
    embedder = embedder_for(systems, exact=exact)
    try:
        channels = [read_voice(source, embedder)]
    except ChoiceError:  # if it was for a track or a rate, finding the channels raises it again
        numbers = distinct_channels(source)
        # A stated number of speakers is the whole recording's, and not each channel's.
        each = source if len(numbers) == 1 else replace(source, speakers=None)
        channels = [read_voice(replace(each, channel=number), embedder) for number in numbers]
    parties = [party for own in channels for party in _voices_of(Item(own), systems, exact)]
    speaking = [party for party in parties if party.exhibit.conditions]
    return speaking if speaking else parties[:1]


def examine_voice(item: Item, systems: Mapping[str, System], *, exact: bool) -> Exhibit:
    """Return an item's exhibit after all the checks that any search makes."""
    return with_spoof_screen(examine_item(item, systems, exact=exact), item, load_screen())


def _voices_of(item: Item, systems: Mapping[str, System], exact: bool) -> list[Party]:
    whole, parties = examine_voice(item, systems, exact=exact), []
    for voice in speakers_in(whole.turns):
        if spans_alone(whole.turns, voice):
            own = Item(cut_to_voice(item.recording, whole.turns, voice))
            exhibit = examine_voice(own, systems, exact=exact)
            parties.append(Party(exhibit, spans_of(whole.turns, voice)))
    if parties:
        return parties
    return [Party(whole, spans_of(turns_of(item, item.speech[:, None]), 1))]


def choices_in(source: Source) -> dict[str, Any]:
    """Return the settings in which a party's source may differ from its recording's."""
    return {"channel": source.channel, "speakers": source.speakers, "voice": source.voice}


def parties_entry(parties: Sequence[Party]) -> Entry:
    """Return everything but the source, which `parties_from` is given again."""
    headers = []
    arrays: Arrays = {}
    for number, party in enumerate(parties):
        header, own = exhibit_entry(party.exhibit)
        headers.append(
            {"exhibit": header, "chosen": choices_in(party.source), "spans_s": party.spans_s}
        )
        arrays |= nested(str(number), own)
    return {"parties": headers}, arrays


def parties_from(entry: Entry, source: Source) -> list[Party]:
    header, arrays = entry
    return [
        Party(
            exhibit_from(
                each["exhibit"], under(str(number), arrays), replace(source, **each["chosen"])
            ),
            [(start, end) for start, end in each["spans_s"]],
        )
        for number, each in enumerate(header["parties"])
    ]
