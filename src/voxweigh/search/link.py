"""Which voices recur across a pile of recordings?"""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from voxweigh.arrays import Integers, numbered, rows_by
from voxweigh.audio.source import Source, SourceLike, format_times
from voxweigh.encoders.choosing import EncoderLike
from voxweigh.encoders.segmentation import segmentation_installed
from voxweigh.errors import InputError, UnsuitableError, VoxweighError
from voxweigh.features.filterbank import FRAMES_PER_S
from voxweigh.features.fingerprint import Fingerprint
from voxweigh.findings import note, refusal
from voxweigh.parallel import cluster
from voxweigh.population.basis import ProfileBasis, warm_up
from voxweigh.population.cohort import PileBasis
from voxweigh.population.manifest import recordings_in
from voxweigh.profiles.files import load_profile
from voxweigh.profiles.profile import Profile
from voxweigh.profiles.weighing import Basis
from voxweigh.screening.turns import marked_spans
from voxweigh.search import pile
from voxweigh.search.enroll import flattened
from voxweigh.search.gallery import Gallery, open_gallery
from voxweigh.search.identify import Search, basis_notes, unused_name
from voxweigh.search.links import Group, Link, LinkedVoice, Links
from voxweigh.search.shortlists import search_profile
from voxweigh.stats.search.linking import Fate, Linkage, link_voices, pairs_within
from voxweigh.storage import PathLike
from voxweigh.trials.batches import examine_parties_of_each
from voxweigh.trials.exhibit import Exhibit
from voxweigh.trials.parties import Party

LEAD_NOTE = (
    "A link is a lead, not evidence. Each LR is for one pair, and the best of many pairs is high "
    "by chance. A machine chose the turns. Listen, and compare checked selections before relying "
    "on a link."
)

_NO_COHORT = (
    "The pile could not serve as its own cohort, so strangers who share a line or an accent are "
    "more likely to be linked."
)
_MEAN_SLACK = 0.7  # in log10: by how much the mean pair across two groups may fall short of a link
_LEAST_LINK, _LEAST_DOUBTFUL, _DOUBTFUL_SLACK = 1.0, 0.5, 1.2
_FINGERPRINT_FRAMES = 20 * FRAMES_PER_S  # copies and announcements show at a voice's start
_REASONS = {
    Fate.WEAK: "The LR is too low for a pile of this size.",
    Fate.ONE_RECORDING: "It would put two voices of one recording in one group.",
    Fate.OUTVOTED: "The other members of their groups do not sound alike.",
}


def link(
    *recordings: SourceLike | list[SourceLike],
    gallery: Gallery | PathLike | None = None,
    profile: Profile | PathLike | None = None,
    systems: str | Sequence[str] | None = None,
    encoder: EncoderLike | None = None,
    exact: bool = False,
    scheduler: str | None = None,
    resume: PathLike | None = None,
) -> Links:
    """Find the voices of each recording, and group those that are one person.

    Two voices of one recording are never grouped, and shared audio is not taken for a person. One
    bad file stops nothing. A link is a lead, and not evidence.

    Args:
        recordings: Files, folders of them, arrays or `Source`s.
        gallery: Names the groups that it knows. Its profile is then the default.
        profile, systems, encoder, exact, scheduler, resume: As in `score`.
    """
    sources = [each for source in flattened(recordings) for each in _files_of(source)]
    with ExitStack() as stack:
        stack.enter_context(cluster(scheduler))
        search = None
        if gallery is None:
            method = load_profile(profile, systems, encoder)
            wanted = method.active
        else:
            opened = stack.enter_context(open_gallery(gallery))
            method = search_profile(opened, profile, systems, encoder)
            search = Search(opened, ProfileBasis(method), top=1, exact=exact)
            wanted = search.shortlists.systems
        warm_up(method, exact=exact)
        results = examine_parties_of_each(wanted, sources, exact=exact, resume=resume)
        parties, refused = list[Party](), list[tuple[str, VoxweighError]]()
        for source, result in zip(sources, results, strict=True):
            if isinstance(result, InputError):
                refused.append((source.name, result))
            else:
                parties += map(_lightened, result)
        found = link_parties(parties, method, search)
    notes = list(found.notes)
    if not segmentation_installed():
        notes.append(note("no_segmentation").message)
    unread = {name for name, _ in refused}
    inputs = [each for source in sources if source.name not in unread for each in source.inputs]
    return replace(found, refused=refused, notes=notes, inputs=inputs)


def link_parties(parties: Sequence[Party], profile: Profile, search: Search | None = None) -> Links:
    """Group voices that have been examined already."""
    left_out = _unfit(parties)
    places = np.array([at for at in range(len(parties)) if at not in left_out], int)
    exhibits = [parties[at].exhibit for at in places]
    nearest = pile.nearest_voices(profile, exhibits)
    shared = pile.shared_audio([parties[at] for at in places], _recordings(exhibits), nearest)
    left_out |= {int(places[at]): reason for at, reason in shared.items()}
    kept = ~np.isin(np.arange(len(places)), list(shared))
    pairs = pile.neighbour_pairs(nearest)
    pairs = (np.cumsum(kept) - 1)[pairs[kept[pairs].all(axis=1)]]
    places = places[kept]
    exhibits = [parties[at].exhibit for at in places]
    basis, notes = _basis(profile, exhibits)
    # With one true partner among N voices, a pair at an LR of N is as likely to be right as wrong.
    least = max(_LEAST_LINK, math.log10(max(len(exhibits), 1)))
    weighed, linkage, unweighed = _linked(basis, exhibits, pairs, least)
    left_out |= {int(places[at]): reason for at, reason in unweighed.items()}
    people = _people(weighed, linkage, places)
    if search is not None:
        people = _named(people, parties, left_out, search, notes)
    names, groups = _group_names(people, len(parties), left_out)
    if (weighed.upper[linkage.fates == Fate.HOLDS] < least).any():
        notes.append(
            "A pile of this size asks more of a link than the validation supports. Links were "
            "chosen by the calibration past its bound, and are shown at the bound."
        )
    return Links(
        voices=[_voice(party, names[at], left_out.get(at)) for at, party in enumerate(parties)],
        groups=groups,
        doubtful=_doubtful(weighed, linkage, places, least),
        refused=[],
        profile=profile.name,
        least_log10_lr=least,
        notes=[LEAD_NOTE, *notes],
    )


def _files_of(source: Source) -> list[Source]:
    if isinstance(source.audio, np.ndarray) or not os.path.isdir(source.audio):  # noqa: PTH112
        return [source]
    return [replace(source, audio=path) for path in recordings_in(source.name)]


def _lightened(party: Party) -> Party:
    """Return a party with only the start of its fingerprint, so that a large pile fits."""
    if not party.exhibit.usable:
        return party
    whole = party.exhibit.voice.fingerprint
    kept = whole.landmarks < _FINGERPRINT_FRAMES
    start = Fingerprint(
        whole.landmarks[kept], whole.patches[kept], whole.detail[:_FINGERPRINT_FRAMES].copy()
    )
    voice = replace(party.exhibit.voice, fingerprint=start)
    return replace(party, exhibit=replace(party.exhibit, usable=voice))


def _unfit(parties: Sequence[Party]) -> dict[int, str]:
    """Return the reason for each voice that is unfit to weigh, or that the pile holds twice."""
    reasons, seen = {}, dict[object, Party]()
    for at, party in enumerate(parties):
        if reason := refusal(party.exhibit.findings):
            reasons[at] = reason
        elif (first := seen.setdefault(party.exhibit.recording.identity, party)) is not party:
            reasons[at] = f"It is a copy of {first.label}."
    return reasons


def _recordings(exhibits: Sequence[Exhibit]) -> Integers:
    return numbered([each.recording.sha256 for each in exhibits])


def _basis(profile: Profile, exhibits: Sequence[Exhibit]) -> tuple[Basis, list[str]]:
    """Return the pile as its own cohort, where it can be one, and notes that say which it is."""
    if profile.record:
        return ProfileBasis(profile), basis_notes(profile)
    if len(exhibits) < pile.FEWEST_FOR_A_COHORT:
        reason = f"That takes {pile.FEWEST_FOR_A_COHORT} voices."
        return ProfileBasis(profile), [f"{_NO_COHORT} {reason}"]
    try:
        basis = PileBasis(profile, exhibits, "the pile itself")
    except (InputError, UnsuitableError) as error:
        return ProfileBasis(profile), [f"{_NO_COHORT} {error}"]
    return basis, basis_notes(basis.profile(None, None))


def _linked(
    basis: Basis, exhibits: Sequence[Exhibit], nearest: Integers, least: float
) -> tuple[pile.WeighedPairs, Linkage, dict[int, str]]:
    """Return the pairs weighed, their linkage, and why any voice could be weighed against none."""
    recordings = _recordings(exhibits)

    def linked(weighed: pile.WeighedPairs, least_mean: float) -> Linkage:
        strong = (weighed.unbounded >= least) & (weighed.log10_lr >= _LEAST_LINK)
        return link_voices(recordings, weighed.pairs, weighed.unbounded, strong, least_mean)

    nearest = nearest[recordings[nearest[:, 0]] != recordings[nearest[:, 1]]]
    weighed, reasons = pile.weigh_pairs(basis, exhibits, nearest)
    further = np.unique(np.sort(pairs_within(linked(weighed, -math.inf).groups), axis=1), axis=0)
    code = np.array([len(exhibits), 1])
    further = further[~np.isin(further @ code, nearest @ code)]
    weighed += pile.weigh_pairs(basis, exhibits, further)[0]
    reached = set(weighed.pairs.ravel().tolist())
    unweighed = {at: reason for at, reason in reasons.items() if at not in reached}
    return weighed, linked(weighed, least - _MEAN_SLACK), unweighed


def _people(weighed: pile.WeighedPairs, linkage: Linkage, places: Integers) -> list[Group]:
    """Return a group without a name for each person, the largest first."""
    links = defaultdict(list)
    for row in np.flatnonzero(linkage.fates == Fate.HOLDS):
        links[linkage.groups[weighed.pairs[row, 0]]].append(float(weighed.log10_lr[row]))
    people = [
        Group("", places[rows].tolist(), min(links[linkage.groups[rows[0]]], default=None))
        for rows in rows_by(linkage.groups)
    ]
    return sorted(people, key=lambda group: (-len(group.members), group.members[0]))


def _named(
    people: Sequence[Group],
    parties: Sequence[Party],
    left_out: dict[int, str],
    search: Search,
    notes: list[str],
) -> list[Group]:
    """Give a group the name that half of its members earn, if none of them earns another."""
    places = [at for at in range(len(parties)) if at not in left_out]
    found = search((parties[at].source.name, [parties[at]]) for at in places)
    earned = {at: each.speaker for at, each in zip(places, found, strict=True) if each.speaker}
    named, taken = [], set()
    for group in people:
        votes = Counter(earned[at] for at in group.members if at in earned)
        name = next(iter(votes), "")
        if len(votes) == 1 and 2 * votes[name] >= len(group.members) and name not in taken:
            taken.add(name)
            named.append(replace(group, name=name, enrolled=True))
            continue
        named.append(group)
        notes += [
            f"{parties[at].label} sounds like {earned[at]}, but its group is left unnamed."
            for at in group.members
            if at in earned
        ]
    return named


def _group_names(
    people: Sequence[Group], count: int, left_out: dict[int, str]
) -> tuple[list[str], list[Group]]:
    """Return each voice's group name, and the groups that recur or that the gallery knows."""
    enrolled = [group.name for group in people if group.enrolled]
    names, groups = [""] * count, []
    listed_first = sorted(people, key=lambda each: not (each.enrolled or len(each.members) > 1))
    for number, group in enumerate(listed_first, 1):
        if not group.enrolled:
            group = replace(group, name=unused_name(f"group_{number}", enrolled))
        for at in group.members:
            names[at] = group.name
        if group.enrolled or len(group.members) > 1:
            groups.append(group)
    for number, at in enumerate(sorted(left_out), 1):
        names[at] = unused_name(f"left_out_{number}", enrolled)
    return names, groups


def _doubtful(
    weighed: pile.WeighedPairs, linkage: Linkage, places: Integers, least: float
) -> list[Link]:
    """Return the strongest pair across each two groups, where it comes near to a link."""
    near = (weighed.unbounded >= least - _DOUBTFUL_SLACK) & (weighed.log10_lr >= _LEAST_DOUBTFUL)
    rows, links = np.flatnonzero(near), dict[frozenset[int], Link]()
    for row in rows[np.argsort(-weighed.unbounded[rows], kind="stable")]:
        groups = frozenset(linkage.groups[weighed.pairs[row]].tolist())
        if len(groups) == 2 and groups not in links:
            first, second = places[weighed.pairs[row]].tolist()
            reason = _REASONS[Fate(linkage.fates[row])]
            links[groups] = Link(first, second, float(weighed.log10_lr[row]), reason)
    return list(links.values())


def _voice(party: Party, group: str, left_out: str | None) -> LinkedVoice:
    source, recording = party.source, party.exhibit.recording
    times = format_times(marked_spans(recording.spans) if source.voice else source.spans() or ())
    alone = Source(
        source.audio,
        channel=source.chosen_channel(),
        track=source.track,
        times=times or None,
        rate=source.rate,
        encoding=source.encoding,
    )
    return LinkedVoice(
        path=source.name,
        channel=source.chosen_channel(),
        voice=source.voice or 1,
        spans_s=party.spans_s,
        speech_s=party.exhibit.speech_s,
        group=group,
        left_out=left_out,
        source=alone,
    )
