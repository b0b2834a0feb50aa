"""The tables of audits and imitation studies, for both the terminal and the reports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voxweigh.report.document import Facts, Table
from voxweigh.report.phrases import MISSING, number

if TYPE_CHECKING:
    from voxweigh.audit.imitation import Imitation
    from voxweigh.audit.outcomes import Outcome
    from voxweigh.audit.targets import Ranking
    from voxweigh.audit.vulnerability import Audit


def audit_facts(result: Audit) -> Facts:
    trials = {each.attack: each.trials for each in result.outcomes}
    flags = []
    for kind, count in result.screened.items():
        text = f"{kind} {result.flagged[kind]} of {count}"
        if count < trials[kind]:
            text += f" ({trials[kind] - count} more not screened)"
        flags.append(text)
    return Facts(
        [
            ("Speakers", f"{result.speakers} from {result.manifest}"),
            ("Profile", result.profile),
            ("Accepted", f"where log10 LR for the target is above {result.threshold_log10_lr:g}"),
            ("Spoof flags", "; ".join(flags)),
        ]
    )


def outcome_tables(result: Audit) -> dict[str, Table]:
    """A table for each system."""
    header = ["Trials", "Accepted", "Rate", "95% range", "No flag", "Refused", "Median"]
    header += ["Target", "Source", "Other"]
    return {
        system: Table(header, [_outcome(each) for each in result.outcomes if each.system == system])
        for system in dict.fromkeys(each.system for each in result.outcomes)
    }


OUTCOME_KEY = (
    "Genuine trials are the targets themselves, and impostor trials the sources in their own "
    "voices. For the others the rate is that of false acceptance; none is given under 20 trials. "
    "Refused trials count in no rate. No flag: accepted, screened for spoofing and not flagged. "
    "Median: of log10 LR. Target, source and other: who scores highest of all enrolled speakers."
)


def stage_table(result: Imitation) -> Table:
    header = ["Stage", "Files", "Mean F0 (Hz)", "Deviation (Hz)", "Score"]
    header += [f"{name.upper()} (mel)" for name in result.correlations]
    rows = [
        [
            each.stage,
            str(len(each.paths)),
            number(each.f0_mean_hz, ".1f"),
            number(each.f0_deviation_hz, ".1f"),
            number(each.score, "+.2f"),
            *(number(value if at else None, ".0f") for value in each.deviation_mel.values()),
        ]
        for at, each in enumerate(result.stages)
    ]
    return Table(header, rows)


STAGE_KEY = (
    "Under each formant: its distance from the target's, as a mean over the vowels that both have."
)


def correlation_table(result: Imitation) -> Table:
    rows = [
        [
            name.upper(),
            f"{found.r:+.2f}",
            "{:+.2f} to {:+.2f}".format(*found.interval),
            str(found.recordings),
        ]
        if found
        else [name.upper(), MISSING, MISSING, "under 5 that differ"]
        for name, found in result.correlations.items()
    ]
    return Table(["Deviation", "Correlation with score", "95% interval", "Recordings"], rows)


def ranking_facts(ranking: Ranking) -> Facts:
    return Facts(
        [
            ("Closest target", ranking.closest),
            ("Median target", ranking.median),
            ("Voices ranked", str(len(ranking.speakers))),
        ]
    )


def _outcome(found: Outcome) -> list[str]:
    reach = found.interval and f"{found.interval[0] * 100:.0f}–{found.interval[1]:.0%}"
    return [
        found.attack,
        f"{found.accepted}/{found.trials - found.refused}",
        number(found.rate, ".0%"),
        reach or MISSING,
        str(found.unflagged),
        str(found.refused),
        number(found.median_log10_lr, "+.1f"),
        *map(str, (found.names_target, found.names_source, found.names_other)),
    ]
