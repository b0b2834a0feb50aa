"""A listening test's figures as words, shared by its report and the command line."""

from statistics import median

from voxweigh.listening.agreement import Share, XabAnalysis
from voxweigh.listening.analyse import ListeningAnalysis
from voxweigh.listening.contrast import Contrast
from voxweigh.stats.metrics import Hull

_METHODS = {
    "individual": "Individuals",
    "mean": "Panel mean",
    "median": "Panel median",
    "z_score": "Mean z-score",
    "minimum_variance": "Minimum variance, cross-validated",
    "minimum_variance_in_sample": "Minimum variance, in-sample",
    "log_likelihood": "Log-likelihood, cross-validated",
    "log_likelihood_in_sample": "Log-likelihood, in-sample",
    "logistic": "Logistic, cross-validated",
    "logistic_in_sample": "Logistic, in-sample",
}


def named_hulls(contrast: Contrast) -> list[tuple[str, Hull]]:
    return [
        *((_METHODS[name], hull) for name, hull in contrast.methods.items()),
        *((f"Machine {name}", hull) for name, hull in contrast.machines.items()),
        *((f"Panel fused with {name}", hull) for name, hull in contrast.fusions.items()),
    ]


def summary_rows(result: ListeningAnalysis | XabAnalysis) -> list[tuple[str, str]]:
    if isinstance(result, XabAnalysis):
        return _xab_rows(result)
    overall, errors = result.overall, [each.error for each in result.listeners.values()]
    return [
        ("Source", result.source),
        ("Responses", f"{overall.responses:,} from {len(errors):,} listeners"),
        ("Trials", f"{overall.same_trials:,} same-speaker, {overall.different_trials:,} different"),
        (
            "Listeners' errors",
            f"{min(errors):.1%} to {max(errors):.1%}, median {median(errors):.1%}",
        ),
    ]


def _xab_rows(result: XabAnalysis) -> list[tuple[str, str]]:
    rows = [
        ("Source", result.source),
        ("Responses", f"{result.responses:,} from {result.listeners:,} listeners"),
        ("Trials", f"{result.trials:,}"),
    ]
    if result.order_bias:
        rows.append(("First of identical pairs", _share_text(result.order_bias)))
    if result.correct:
        rows.append(("Chose X's speaker", _share_text(result.correct)))
    for name, found in result.machines.items():
        rows.append((f"Agreement with {name}", f"{found.agreement:.1%} of {found.responses:,}"))
        if line := found.regression:
            low, high = line.slope_interval
            text = (
                f"{line.intercept:.3f} {line.slope:+.3g} × difference (95% interval of the slope "
                f"{low:.3g} to {high:.3g}); {line.at_largest_difference:.0%} at the largest"
            )
            rows.append(("Regression", text))
    return rows


def _share_text(found: Share) -> str:
    low, high = found.interval
    return f"{found.share:.1%} of {found.responses:,} (95% interval {low:.1%} to {high:.1%})"
