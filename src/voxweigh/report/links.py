"""The report on a pile of recordings: who recurs, and who spoke with whom."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from matplotlib import figure

from voxweigh.casework import verbal_scale
from voxweigh.findings.voices import voice_name
from voxweigh.report import figures
from voxweigh.report.curves import DIFFERENT, GREY, INK, SAME
from voxweigh.report.document import (
    Block,
    Bullets,
    Document,
    Facts,
    Figure,
    Figures,
    Heading,
    Paragraph,
    Table,
)
from voxweigh.report.phrases import spans_text
from voxweigh.search.links import Group, Links

_MOST_DRAWN = 40
_MOST_ROWS = 2000  # of each kind; the table of voices has them all
_MOST_STRANGERS_DRAWN = 5


def links_document(links: Links) -> Document:
    """Return the report. Its first note, that a link is a lead, stands at the top."""
    blocks: list[Block] = [Paragraph(links.notes[0]), Facts(summary_rows(links))]
    if links.groups:
        blocks += [Heading("Who spoke with whom"), *_network(links)]
        blocks += [Heading("Groups"), *_groups(links)]
    if links.doubtful:
        blocks += [
            Heading("Doubtful links"),
            Paragraph("These voices sound alike, but were not grouped."),
            *_cut(doubtful_table(links)),
        ]
    if (left_out := left_out_table(links)).rows:
        blocks += [Heading("Left out"), *_cut(left_out)]
    if links.notes[1:]:
        blocks += [Heading("Notes"), Bullets(links.notes[1:])]
    return Document("Voices that recur", blocks)


def summary_rows(links: Links) -> list[tuple[str, str]]:
    recordings = len({voice.path for voice in links.voices}) + len(links.refused)
    recurring = [group for group in links.groups if len(group.members) > 1]
    grouped = sum(len(group.members) for group in recurring)
    return [
        ("Recordings", f"{recordings:,}"),
        ("Voices", f"{len(links.voices):,}"),
        ("People who recur", f"{len(recurring):,}, with {grouped:,} of the voices"),
        ("A link takes", f"an LR of {verbal_scale.written(links.least_log10_lr)}"),
        ("Profile", links.profile),
    ]


def group_title(group: Group) -> str:
    if group.weakest_log10_lr is None:
        return f"{group.name}: one voice"
    weakest = verbal_scale.written(group.weakest_log10_lr)
    return f"{group.name}: {len(group.members):,} voices, weakest LR {weakest}"


def member_table(links: Links, group: Group) -> Table:
    rows = []
    for voice in (links.voices[at] for at in group.members):
        name = voice_name(voice.voice)
        if voice.channel:
            name = f"channel {voice.channel}, {name}"
        rows.append([voice.path, name, f"{voice.speech_s:.0f} s", spans_text(voice.spans_s)])
    return Table(["Recording", "Voice", "Speech", "Turns"], rows)


def doubtful_table(links: Links) -> Table:
    def named(at: int) -> str:
        return f"{links.voices[at].label} ({links.voices[at].group})"

    rows = [
        [named(each.first), named(each.second), verbal_scale.written(each.log10_lr), each.reason]
        for each in links.doubtful
    ]
    return Table(["Voice", "Other voice", "LR", "Why not"], rows)


def left_out_table(links: Links) -> Table:
    rows = [[voice.label, voice.left_out] for voice in links.voices if voice.left_out]
    return Table(["Voice", "Why"], rows + [[path, str(error)] for path, error in links.refused])


@figures.styled
def network_svg(links: Links) -> str:
    """Draw the largest groups on a ring, with a line between two who share a recording.

    Each bears its place in `links.groups`, from 1, since no user's text is drawn. A grey dot is
    someone who spoke with that group and recurs nowhere.
    """
    drawn = links.groups[:_MOST_DRAWN]
    together, strangers = _meetings(links, drawn)
    angles = np.zeros(len(drawn))
    angles[_ring_order(len(drawn), together)] = np.linspace(0, 2 * np.pi, len(drawn), False)
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    axes = figure.Figure(figsize=(5, 5)).add_axes(
        (0, 0, 1, 1), xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), aspect="equal"
    )
    axes.set_axis_off()
    for pair, count in together.items():
        ends = places[list(pair)]
        axes.plot(*ends.T, color=INK, linewidth=min(0.4 + 0.8 * count, 5), zorder=1)
        if count > 1:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            x, y = np.average(ends, axis=0, weights=(0.55, 0.45))  # lines often cross midway
            axes.text(x, y, f"×{count}", ha="center", va="center", bbox=box)
    for number, group in enumerate(drawn):
        count = min(strangers[number], _MOST_STRANGERS_DRAWN)
        for angle in angles[number] + 0.035 * (np.arange(count) - (count - 1) / 2):
            end = 1.22 * np.array([np.sin(angle), np.cos(angle)])
            line = np.array([places[number], end])
            axes.plot(*line.T, "o-", color=GREY, linewidth=0.5, markersize=3, zorder=1)
        colour = DIFFERENT if group.enrolled else SAME
        size = min(130 + 25 * len(group.members), 400)
        x, y = places[number]
        axes.scatter(x, y, s=size, color=colour, zorder=2)
        axes.text(x, y, str(number + 1), color="white", ha="center", va="center")
    assert isinstance(axes.figure, figure.Figure)
    return figures.as_svg(axes.figure)


def _network(links: Links) -> Iterator[Block]:
    caption = (
        "Each numbered dot is a group below, and is orange if the gallery named it. A line joins "
        "two who speak in one recording. A grey dot is someone who recurs nowhere."
    )
    if len(links.groups) > _MOST_DRAWN:
        caption += f" Only the {_MOST_DRAWN} largest groups are drawn."
    yield Figures([Figure(network_svg(links), caption)])
    drawn = links.groups[:_MOST_DRAWN]
    together = _meetings(links, drawn)[0].most_common()
    if together:
        rows = [[drawn[a].name, drawn[b].name, str(count)] for (a, b), count in together]
        yield Table(["Group", "Spoke with", "Recordings"], rows)


def _groups(links: Links) -> Iterator[Block]:
    rows = 0
    for number, group in enumerate(links.groups, 1):
        if rows >= _MOST_ROWS:
            yield Paragraph(
                f"Smaller groups that are not listed: {len(links.groups) - number + 1}."
            )
            return
        rows += len(group.members)
        yield Heading(f"{number}. {group_title(group)}", 2)
        yield from _cut(member_table(links, group))


def _cut(table: Table) -> Iterator[Block]:
    yield Table(table.header, table.rows[:_MOST_ROWS])
    if len(table.rows) > _MOST_ROWS:
        yield Paragraph(f"Further rows that are not listed: {len(table.rows) - _MOST_ROWS:,}.")


def _meetings(
    links: Links, drawn: Sequence[Group]
) -> tuple[Counter[tuple[int, int]], Counter[int]]:
    """Count the recordings that two groups share, and each group's partners who do not recur."""
    numbers = {group.name: number for number, group in enumerate(drawn)}
    recurring, present = {group.name for group in links.groups}, defaultdict(list)
    for voice in links.voices:
        if not voice.left_out:
            present[voice.path].append(voice.group)
    together, strangers = Counter[tuple[int, int]](), Counter[int]()
    for names in present.values():
        own = sorted(numbers[name] for name in names if name in numbers)
        together.update(combinations(own, 2))
        strangers.update(dict.fromkeys(own, sum(name not in recurring for name in names)))
    return together, strangers


def _ring_order(count: int, together: Counter[tuple[int, int]]) -> list[int]:
    """Put each group beside one that it spoke with, where possible, so that few lines cross."""
    order, left = list[int](), list(range(count))
    while left:
        partners = (
            other
            for placed in reversed(order)
            for other in left
            if together[min(placed, other), max(placed, other)]
        )
        order.append(next(partners, left[0]))
        left.remove(order[-1])
    return order
