"""ELAN's annotation files (EAF 2 and 3)."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from voxweigh.audio.textgrids import Entry, Tier


class ElanTier(NamedTuple):
    """`speaker` is set on each independent tier that stands for one person's speech."""

    tier: Tier
    speaker: str | None
    has_participant: bool


def parse_elan(text: str, audio_name: str | None) -> list[ElanTier]:
    """Return the tiers in seconds of the media file of this name. Raises ValueError if broken.

    An annotation without text takes its tier's name. One without times of its own is left out.
    """
    if "<!ENTITY" in text:  # ELAN writes none, and they can expand without end
        raise ValueError("entities")
    try:
        root = ElementTree.fromstring(text.lstrip())
        origin_s = _origin_s(root, audio_name)
        slots = {
            slot.attrib["TIME_SLOT_ID"]: origin_s + int(slot.attrib["TIME_VALUE"]) / 1000
            for slot in root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
        }
        spans = _spans(root, slots)
        elements = root.findall("TIER")
        tiers = [Tier(each.attrib["TIER_ID"], True, _entries(each, spans)) for each in elements]
    except (ElementTree.ParseError, KeyError, OverflowError) as error:
        raise ValueError(str(error)) from error
    names_people = any(each.get("PARTICIPANT") for each in elements)
    found = []
    for element, tier in zip(elements, tiers, strict=True):
        participant = element.get("PARTICIPANT") or None
        if element.get("PARENT_REF"):
            found.append(ElanTier(tier, None, False))
        elif names_people:
            found.append(ElanTier(tier, participant, participant is not None))
        else:
            found.append(ElanTier(tier, tier.name, False))
    return found


class SeveralOriginsError(ValueError):
    """The linked media start at different times, and none has the recording's name."""


def _origin_s(root: ElementTree.Element, audio_name: str | None) -> float:
    """ELAN counts from the point in each linked file at which it was synchronised."""
    origins = {}
    for media in root.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        name = PureWindowsPath(unquote(media.get("MEDIA_URL", ""))).name
        origins[name] = int(media.get("TIME_ORIGIN", 0)) / 1000
    if audio_name in origins:
        return origins[audio_name]
    if len(set(origins.values())) > 1:
        raise SeveralOriginsError
    return next(iter(origins.values()), 0.0)


def _spans(root: ElementTree.Element, slots: Mapping[str, float]) -> dict[str, tuple[float, float]]:
    """The start and end of each aligned annotation, and of those that refer to one."""
    spans = {}
    for each in root.iter("ALIGNABLE_ANNOTATION"):
        start, end = each.attrib["TIME_SLOT_REF1"], each.attrib["TIME_SLOT_REF2"]
        if start in slots and end in slots:
            spans[each.attrib["ANNOTATION_ID"]] = slots[start], slots[end]
    children: dict[str, list[str]] = {}
    for each in root.iter("REF_ANNOTATION"):
        children.setdefault(each.attrib["ANNOTATION_REF"], []).append(each.attrib["ANNOTATION_ID"])
    waiting = list(spans)
    while waiting:
        parent = waiting.pop()
        for child in children.pop(parent, ()):
            spans[child] = spans[parent]
            waiting.append(child)
    return spans


def _entries(tier: ElementTree.Element, spans: Mapping[str, tuple[float, float]]) -> list[Entry]:
    entries = []
    for each in tier.iterfind("ANNOTATION/*"):
        if span := spans.get(each.attrib["ANNOTATION_ID"]):
            label = each.findtext("ANNOTATION_VALUE", "").strip()
            entries.append((*span, label or tier.attrib["TIER_ID"]))
    return entries
