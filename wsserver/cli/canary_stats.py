"""What `wsserver stats` shows of reports: each version's means, and how a canary fares."""

import re
from functools import partial

from wsserver.cli.output import Cell, count, echo, show_table
from wsserver.formatting import format_span
from wsserver.prompt.means import FAILURES, figure
from wsserver.results import (
    CanarySide,
    CanaryStats,
    ChosenStats,
    Mean,
    MetricStats,
    PromptStats,
    Ramp,
)

_COLOURS = {"better": "green", "within": "green", "worse": "red", "past": "red"}
_IN_DOUBT = re.compile(r"^No verdict|worse in| past ")


def show_means(prompt: PromptStats) -> None:
    rows: list[list[Cell]] = [
        [f"v{version.get('version')}", name, _mean(name, mean), f"{mean['count']:,}"]
        for version in prompt["versions"]
        for name, mean in version.get("metrics", {}).items()
    ]
    if rows:
        echo()
        show_table(["VERSION", "METRIC", "MEAN", "CALLS"], rows)


def show_canary(name: str, canary: CanaryStats) -> None:
    state: str = canary["state"]
    if state != "running":
        state += f" by {canary['author']} in revision {canary['revision']}"
    others = f", counted with {count(canary['prompts'] - 1, 'other prompt')}" * (
        canary["prompts"] > 1
    )
    echo()
    echo((name, "bold"), f"@{canary['label']}  canary at {canary['percent']:g}%{others}: {state}")
    heading = [
        "SIDE",
        "VERSION",
        "RENDERS",
        "REPORTS",
        "FAILURES",
        "FAILED KEYS",
        "RATE (95% INTERVAL)",
    ]
    show_table(
        heading, [_side_row("base", canary["base"]), _side_row("candidate", canary["candidate"])]
    )
    keyless = count(canary["keylessRenders"], "render"), count(canary["keylessReports"], "report")
    echo(f"With no key: {' and '.join(keyless)}")
    metrics = canary.get("metrics", ())
    if metrics:
        heading = ["METRIC", "BASE", "CANDIDATE", "DIFFERENCE (95% INTERVAL)", "VERDICT", "LIMIT"]
        show_table(heading, [*map(_metric_row, metrics)])
    if "chosen" in canary:
        echo(_chosen(canary["chosen"]))
    is_past = any(each.get("standing") == "past" for each in metrics)
    colour = "red" if canary["verdict"] == "worse" or is_past else "green"
    if colour == "green" and _IN_DOUBT.search(canary["summary"]):
        colour = "yellow"
    echo("Guard: " if canary["guard"] else "Guard (off): ", (canary["summary"], colour))
    if "ramp" in canary:
        _show_ramp(canary, canary["ramp"])


def _side_row(title: str, side: CanarySide) -> list[Cell]:
    figures = side["renders"], side["reports"], side["failures"], side["failedKeys"]
    rate = "unknown"
    if "rate" in side:
        rate = f"{side['rate']:.1%} ({side['low']:.1%} to {side['high']:.1%})"
    return [title, f"v{side['version']}", *(f"{each:,}" for each in figures), rate]


def _metric_row(metric: MetricStats) -> list[Cell]:
    name, verdict = metric["name"], metric["verdict"]
    change = partial(figure, is_rate=name == FAILURES, is_change=True)
    difference = change(metric["difference"]) if "difference" in metric else "-"
    if "low" in metric:
        low, high = (change(end).removesuffix(" points") for end in (metric["low"], metric["high"]))
        difference += f" ({low} to {high})"
    limit: Cell = metric.get("limit", "-")
    if (standing := metric.get("standing", "unknown")) != "unknown":
        limit = f"{standing} {limit}", _COLOURS[standing]
    sides = (_mean(name, mean) for mean in (metric.get("base"), metric.get("candidate")))
    return [name, *sides, difference, (verdict, _COLOURS.get(verdict, "dim")), limit]


def _mean(name: str, mean: Mean | None) -> str:
    return figure(mean["mean"], is_rate=name == FAILURES) if mean else "-"


def _chosen(chosen: ChosenStats) -> str:
    figures = [
        count(chosen["renders"], "render"),
        count(chosen["reports"], "report"),
        count(chosen["failures"], "failure"),
        *(f"{name} {_mean(name, mean)}" for name, mean in chosen["metrics"].items()),
    ]
    return f"{count(chosen['keys'], 'chosen key')}, on neither side: {', '.join(figures)}"


def _show_ramp(canary: CanaryStats, ramp: Ramp) -> None:
    percents = ", ".join(f"{percent:g}%" for percent in ramp["percents"])
    paused = "; paused" * ramp.get("paused", False)
    echo(f"Ramp: {percents}, each for at least {format_span(ramp['holdSeconds'])}{paused}")
    for step in canary.get("steps", ()):
        message = f": {step['message']}" if "message" in step else ""
        what = f"{step['event']} at {step['percent']:g}% by {step['author']}"
        echo(f"  Revision {step['revision']}  {step['time']}  {what}{message}")
    if "waitingFor" in canary:
        echo("Waiting for: ", (canary["waitingFor"], "yellow"))
