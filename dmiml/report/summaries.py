"""Tables of what a run measured. They summarize as the run's settings say; `views.summarized` changes that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from dmiml.experiment.run import BASELINE, Run, over_repeats
from dmiml.experiment.settings import PAPER_WARNING, describe_summary
from dmiml.metrics import METRICS
from dmiml.report.table import Cell, Number, Table, mark_best

MOST_CHOSEN = 10


def caveats(run: Run) -> list[str]:
    """What a reader must know before trusting any figure of this run."""
    if run.settings["protocol"] == "paper":
        return [PAPER_WARNING]
    if run.settings["summary"] == "best":
        return ["The best point is picked on test rows, so these values are optimistic."]
    return []


def describe_study(run: Run) -> str:
    settings = run.settings
    folds = "the given split" if settings["split"] == "given" else f"{settings['repeats']} × {settings['folds']} folds"
    return f"{settings['classifier']} on {folds}"


def has_spread(run: Run) -> bool:
    return run.settings["repeats"] > 1 and run.settings["split"] != "given"


def describe_cells(run: Run) -> str:
    return f"{describe_study(run)}: mean{' (std)' * has_spread(run)} {describe_summary(run.settings['summary'])}"


def describe_metric(metric: str) -> str:
    title, higher_is_better = METRICS[metric]
    return f"{title} ({'higher' if higher_is_better else 'lower'} is better)"


def not_applicable_notes(run: Run) -> list[str]:
    methods = defaultdict(list)
    for (dataset, method), outcome in run.outcomes.items():
        if outcome.not_applicable:
            methods[dataset, outcome.not_applicable].append(method)
    return [f"n/a: {', '.join(names)} on {dataset}: {reason}." for (dataset, reason), names in methods.items()]


def score(run: Run, dataset: str, method: str, metric: str, at: int | str | None = None) -> Number:
    if run.outcomes[dataset, method].not_applicable:
        return Number(None)
    mean, std = over_repeats(run.fold_values(dataset, method, metric, at)[1])
    return Number(mean.item(), std.item())


def score_cells(run: Run, dataset: str, metric: str) -> list[Number]:
    """A cell for each method, with the best marked, and last the baseline's."""
    cells = [score(run, dataset, method, metric) for method in run.methods]
    return [*mark_best(cells, METRICS[metric].higher_is_better), score(run, dataset, BASELINE, metric)]


def scores_table(run: Run, metric: str) -> Table:
    columns = [score_cells(run, dataset, metric) for dataset in run.datasets]
    return Table(
        f"scores-{metric}",
        f"{describe_metric(metric)} of {describe_cells(run)}. The best method is in bold.",
        ["Method", *run.datasets],
        list(zip([*run.methods, BASELINE], *columns)),
        not_applicable_notes(run),
    )


def counts_table(run: Run, metric: str) -> Table:
    caption = f"{METRICS[metric].title}: the number of features behind each score."
    caption += " It is the mean over the folds." * (run.settings["summary"] == "chosen")
    return _by_method(run, f"counts-{metric}", caption, lambda d, m: run.fold_values(d, m, metric)[0])


def stability_table(run: Run) -> Table | None:
    found = {(row.dataset, row.method): row.stability for row in run.stabilities()}
    caption = "Stability: Kuncheva's index of the folds' whole rankings as sets, 1 if all are equal and 0 for chance."
    notes = ["It is n/a where the ranking holds every feature."] * (len(found) < len(run.datasets) * len(run.methods))
    table = _by_method(run, "stability", caption, lambda d, m: Number(found.get((d, m)), form=".3f"), notes)
    return table if found else None


def timings_table(run: Run) -> Table:
    seconds = defaultdict(list)
    for timing in run.job_timings:
        if timing.job == "ranking":
            seconds[timing.dataset, timing.method].append(timing.seconds)
    return _by_method(
        run,
        "timings",
        "Ranking time: the median of one ranking, in milliseconds.",
        lambda d, m: Number(1000 * float(np.median(seconds[d, m])) if seconds[d, m] else None, form=".1f"),
        ["Methods share a fold's bins and counts, and the first that needs them pays for them."],
    )


def features_table(run: Run, dataset: str) -> Table:
    """Ties in how often go to the feature with the earlier places."""
    names, rows = run.record["datasets"][dataset]["feature_names"], []
    for method in run.methods:
        outcome = run.outcomes[dataset, method]
        if outcome.not_applicable:
            rows.append([method, "n/a"])
            continue
        rankings = outcome.rankings
        places = np.broadcast_to(np.arange(rankings.shape[1]), rankings.shape)
        kept = places < (outcome.chosen.reshape(-1, 1) if outcome.chosen.size else rankings.shape[1])
        times, lateness = np.bincount(rankings[kept]), np.bincount(rankings[kept], places[kept])
        first = [index for index in np.lexsort((lateness, -times))[:MOST_CHOSEN] if times[index]]
        shares = [f" ({times[index] / len(rankings):.0%})" * (len(rankings) > 1) for index in first]
        rows.append([method, ", ".join(names[index] + share for index, share in zip(first, shares))])
    caption = f"{dataset}: the features chosen in the most folds, and among those the earliest."
    return Table(f"features-{run.datasets.index(dataset) + 1}", caption, ["Method", "Features"], rows)


def datasets_table(run: Run) -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            *(facts[size] for size in ("rows", "features", "labels", "label_sets")),
            *(Number(facts[ratio], form=".3f") for ratio in ("cardinality", "density")),
            facts["domain"] or "",
        ]
        for name, facts in run.record["datasets"].items()
    ]
    header = ["Data set", "Rows", "Features", "Labels", "Label sets", "Cardinality", "Density", "Domain"]
    return Table("datasets", "The data sets.", header, rows)


def _by_method(run: Run, name: str, caption: str, cell: Callable[[str, str], Cell], notes: Sequence[str] = ()) -> Table:
    rows = [
        [method, *(Number(None) if run.outcomes[d, method].not_applicable else cell(d, method) for d in run.datasets)]
        for method in run.methods
    ]
    return Table(name, caption, ["Method", *run.datasets], rows, notes)
