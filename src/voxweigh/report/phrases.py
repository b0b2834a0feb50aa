"""Figures as words, shared by the reports and the command line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from voxweigh.arrays import Span
from voxweigh.audio.recording import Recording
from voxweigh.casework import verbal_scale
from voxweigh.features.conditions import Conditions
from voxweigh.findings import clock
from voxweigh.population.acceptance import MEASURES, Criterion
from voxweigh.profiles.validation import BoundedMetrics, Validation
from voxweigh.report.document import Table
from voxweigh.stats.metrics import Metrics
from voxweigh.stats.search.identification import IdentificationRates
from voxweigh.trials.software import versions

if TYPE_CHECKING:
    from voxweigh.casework.agreement import Agreement
    from voxweigh.casework.combining import Combined
    from voxweigh.casework.compare import Comparison
    from voxweigh.population.validated import Validated
    from voxweigh.profiles.profile import Profile
    from voxweigh.scores.evaluate import Evaluation

MISSING = "–"

_MOST_SPANS = 12
_FAINT_NOISE_SNR_DB = 22  # fainter noise cannot be told apart
_VERDICTS = {  # of several pairs, and of one
    "agree": ("sound like one speaker", "sounds like one speaker"),
    "disagree": ("sound like different speakers", "sounds like different speakers"),
    "unclear": ("give no clear answer", "gives no clear answer"),
    None: ("could not be compared", "could not be compared"),
}


def percent(rate: float) -> str:
    return "under 0.1%" if 0 < rate < 0.001 else f"{rate:.1%}"


def bounds_text(bounds: Sequence[float]) -> str:
    return f"{verbal_scale.written(bounds[0])} to {verbal_scale.written(bounds[1])}"


def result_cells(result: "Comparison | Combined | None") -> list[str]:
    """Return an LR as a number and in words, for a table of results."""
    if result is None or result.log10_lr is None:
        return ["none", "refused"]
    return [verbal_scale.written(result.log10_lr), result.verbal or ""]


def agreement_sentences(agreement: Sequence["Agreement"]) -> list[str]:
    """Return a sentence on the questioned recordings, and one on each speaker's."""
    sentences = []
    for speaker in dict.fromkeys(each.speaker for each in agreement):
        verdicts = Counter(each.verdict for each in agreement if each.speaker == speaker)
        whose = "The questioned recordings" if speaker is None else f"The recordings of {speaker}"
        if len(verdicts) == 1:
            sentences.append(f"{whose} {_VERDICTS[next(iter(verdicts))][0]}.")
        else:
            counts = (
                f"{verdicts[key]} {singular if verdicts[key] == 1 else plural}"
                for key, (plural, singular) in _VERDICTS.items()
                if verdicts[key]
            )
            sentences.append(f"{whose}, in {verdicts.total()} pairs: {'; '.join(counts)}.")
    return sentences


def format_text(recording: Recording) -> str:
    found = recording.format
    rate = f", {found.bit_rate / 1000:.0f} kbit/s" if found.bit_rate else ""
    return f"{found.container}, {found.codec}, {found.rate_hz:,} Hz{rate}, {found.duration_s:.1f} s"


def channels_text(recording: Recording) -> str:
    found, used = recording.format, recording.channels_used
    track = f"track {recording.track} of {found.tracks}, " if found.tracks > 1 else ""
    if found.channels == 1:
        return f"{track}mono"
    if len(used) == 1:
        return f"{track}channel {used[0]} of {found.channels}"
    return f"{track}{len(used)} identical channels of {found.channels}, merged"


def spans_text(spans: Sequence[Span]) -> str:
    """Return the first few stretches, in minutes and seconds."""
    text = ", ".join(f"{clock(start)}-{clock(end)}" for start, end in spans[:_MOST_SPANS])
    if len(spans) > _MOST_SPANS:
        text += f", and {len(spans) - _MOST_SPANS} more"
    return text


def exact_spans_text(spans: Sequence[Span]) -> str:
    """Return every stretch, in seconds to the hundredth."""
    return ", ".join(f"{start:.2f}-{end:.2f}" for start, end in spans) + " s"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def condition_rows(conditions: Conditions) -> dict[str, str]:
    noise = f"{conditions.snr_db:.0f} dB"
    if conditions.snr_db < _FAINT_NOISE_SNR_DB:
        noise += ", babble" if conditions.babble > 0.5 else ", steady"
    reverberation = "slight"
    if conditions.rt60_s:
        reverberation = f"{conditions.rt60_s:.1f} s, C50 {conditions.clarity_db:.0f} dB"
    coding = "none found"
    if conditions.gsm > 0.5:
        coding = "like GSM"
    elif conditions.celp > 0.8:
        coding = "like low-rate CELP"
    return {
        "Net speech": f"{conditions.speech_s:.1f} s",
        "Band": f"{conditions.low_hz:.0f} to {conditions.bandwidth_hz:,.0f} Hz",
        "Spectral tilt": f"{round(conditions.tilt_db):+} dB an octave",
        "Speech over noise": noise,
        "Reverberation": reverberation,
        "Audible coding": coding,
        "Clipping": f"{conditions.clipped:.1%}",
    }


def conditions_table(titled: Sequence[tuple[str, Conditions]]) -> Table:
    """Return a row for each title, and a column for each measured condition."""
    rows = [[title, *condition_rows(conditions).values()] for title, conditions in titled]
    header = ["", *condition_rows(titled[0][1])]
    widths = [
        0.5 + 0.06 * max(len(title) for title, _ in titled),
        0.8,
        1.6,
        1.5,
        1.3,
        1.5,
        1.15,
        0.95,
    ]
    return Table(header, rows, widths)


def encoder_rows(profile: "Profile") -> list[tuple[str, str]]:
    """Return a row that names the encoder, where it is a file that the user chose."""
    if profile.encoder and profile.encoder.path:
        return [("Encoder", profile.encoder.name)]
    return []


def profile_rows(profile: "Profile") -> list[tuple[str, str]]:
    """Return what identifies a profile and its encoder."""
    rows = [("Profile", profile.name), ("Systems", ", ".join(profile.chosen))]
    if profile.sha256:
        rows.append(("Profile SHA-256", profile.sha256))
    if encoder := profile.encoder:
        settings = (f"{name} {value}" for name, value in asdict(encoder.front_end).items())
        rows.append(("Encoder", f"{encoder.description}; front end: {', '.join(settings)}"))
        if encoder.sha256:
            rows.append(("Weights SHA-256", encoder.sha256))
    return rows


def software_text() -> str:
    return ", ".join(f"{name} {release}" for name, release in versions().items())


def number(value: float | None, style: str) -> str:
    return MISSING if value is None else format(value, style)


def shortened(label: str, longest: int) -> str:
    return label if len(label) <= longest else f"{label[: longest - 1]}…"


def cllr_text(cllr: float, interval: Sequence[float] | None, digits: int = 3) -> str:
    if interval is None:
        return f"{cllr:.{digits}f}"
    return f"{cllr:.{digits}f} (95% interval {interval[0]:.{digits}f} to {interval[1]:.{digits}f})"


def basis_rows(found: "Validated") -> list[tuple[str, str]]:
    rows = [
        ("Profile", found.profile),
        *encoder_rows(found.method),
        ("Population", found.population),
        ("Conditions", found.overall.conditions),
    ]
    return rows + ([("Supported LRs", bounds_text(found.bounds))] if found.bounds else [])


def performance_rows(found: Validation | Metrics) -> list[tuple[str, str]]:
    cllr = f"{found.cllr:.3f}"
    same, different = (
        f"{found.same_trials:,} same-speaker",
        f"{found.different_trials:,} different-speaker",
    )
    if isinstance(found, Validation):
        cllr = cllr_text(found.cllr, found.cllr_interval)
        same += f" from {found.speakers:,} speakers"
        if found.people:
            different += f" from {found.speaker_pairs:,} pairs of {found.people:,} people"
    elif isinstance(found, BoundedMetrics):
        cllr = cllr_text(found.cllr, found.cllr_interval)
    rows = [
        ("Cllr", cllr),
        ("Cllr-min", f"{found.cllr_min:.3f}"),
        ("Equal error rate", f"{found.eer:.2%}"),
        ("Misleading LRs", misleading_text(found)),
        ("Trials", f"{same}, {different}"),
    ]
    if isinstance(found, Metrics):
        costs = f"{found.min_dcf:.4f} at best, {found.act_dcf:.4f} actual (prior {found.prior:g})"
        rows.insert(3, ("Detection cost", costs))
    return rows


def criterion_row(criterion: Criterion) -> list[str]:
    """Return what a criterion measures, what it requires, what was found, and pass or fail."""
    measure = MEASURES[criterion.name]
    required = (
        f"at least {criterion.limit:,g}" if measure.is_count else f"at most {criterion.limit:g}"
    )
    measured = f"{criterion.measured:,}" if measure.is_count else f"{criterion.measured:.4f}"
    return [measure.description, required, measured, "pass" if criterion.passed else "fail"]


def refused_rows(found: "Evaluation", fate: str) -> list[tuple[str, str]]:
    if not found.refused:
        return []
    return [("Refused", f"{found.refused:,}, {fate}")]


def misleading_text(found: Validation | Metrics) -> str:
    return (
        f"{percent(found.misleading_same)} of same-speaker and "
        f"{percent(found.misleading_different)} of different-speaker trials"
    )


IDENTIFICATION_HEADER = ("Enrolled", "First", "Named rightly", "Named wrongly", "Strangers named")
BREAKDOWN_HEADER = ("Cllr", "95% interval", "Cllr-min", "EER", "Speakers")


def identification_row(rates: IdentificationRates) -> list[str]:
    speakers, *shares = vars(rates).values()
    return [str(speakers), *(f"{share:.1%}" for share in shares)]


def breakdown_row(found: Validation | None) -> list[str]:
    if not found:
        return ["too few", "", "", "", ""]
    interval = "{:.3f} to {:.3f}".format(*found.cllr_interval)
    return [
        f"{found.cllr:.3f}",
        interval,
        f"{found.cllr_min:.3f}",
        f"{found.eer:.2%}",
        str(found.speakers),
    ]
