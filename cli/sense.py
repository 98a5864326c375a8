import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument, Option

from cogradio.cli.haste import collect_seldom
from cogradio.cli.options import AsJson, Force
from cogradio.cli.outputs import check_plot_path, reserved_outputs
from cogradio.engine.validation import read_quantity

if TYPE_CHECKING:
    from cogradio.flowgraphs.survey.findings import Survey

_SHOWN = 40  # rows of a table


def sense(
    path: Annotated[
        Path,
        Argument(metavar="FILE", help="SigMF, WAV or raw IQ, or rtl_power or hackrf_sweep CSV."),
    ],
    rate: Annotated[str | None, Option(metavar="R", help="Sample rate, as in 2.4M.")] = None,
    center: Annotated[str | None, Option(metavar="F", help="Centre frequency.")] = None,
    format: Annotated[
        str | None, Option(metavar="cu8|cs8|cu16|cs16|cf32", help="Of raw IQ.")
    ] = None,
    channels: Annotated[
        str | None, Option(metavar="F,F", help="Channel centres; found if left out.")
    ] = None,
    width: Annotated[
        str | None, Option(metavar="W", help="Channel width; alone, it divides the band.")
    ] = None,
    slot: Annotated[
        str | None, Option(metavar="T", help="The step of p01 and p11: 1ms, or one sweep.")
    ] = None,
    gap: Annotated[
        str | None, Option(metavar="T", help="The longest pause within a burst of IQ.")
    ] = None,
    plot: Annotated[
        Path | None,
        Option("--waterfall", "--plot", metavar="FILE", help="Draw it, as .png, .pdf or .svg."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find a recording's noise floor and bursts, and how busy each channel is."""
    collect_seldom()
    from cogradio.flowgraphs.survey.findings import Picture
    from cogradio.flowgraphs.survey.sources import open_recording
    from cogradio.flowgraphs.survey.survey import survey

    centres = [_number("--channels", hz, "Hz", -1e12) for hz in (channels or "").split(",") if hz]
    width_hz = _number("--width", width, "Hz", 1)
    slot_s = _number("--slot", slot, "s", 1e-9)
    gap_s = _number("--gap", gap, "s", 0)
    picture = Picture()
    file = open_recording(
        path, _number("--rate", rate, "Hz", 1), _number("--center", center, "Hz", 0), format
    )
    if plot:
        check_plot_path(plot)
    with reserved_outputs([plot], force, inputs=[path]):
        with _progress_bar() as progress:
            found = survey(
                file, centres, width_hz, slot_s, gap_s, picture if plot else None, progress
            )
        if as_json:
            # The standard encoder would take ten times the memory for a long list of bursts.
            sys.stdout.buffer.writelines([msgspec.json.format(msgspec.json.encode(found)), b"\n"])
        else:
            _print_survey(found)
        if plot:
            from cogradio.lab.survey.waterfall import plot_waterfall

            plot_waterfall(picture, found, path.name, plot)


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[str, float], None]]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("noise floor", total=1)
        yield lambda stage, share: bar.update(task, description=stage, completed=min(share, 0.999))


def _number(flag: str, written: str | None, unit: str, least: float) -> Any:
    """A quantity written as in a config, or None."""
    return None if written is None else read_quantity(flag, written, unit, least)


def _print_survey(found: "Survey") -> None:
    unit = "dBFS" if found.sample_rate else "dB"
    floor = found.noise_floor_db
    source = f"at {found.sample_rate / 1e6:g} MS/s" if found.sample_rate else "of sweeps"
    print(f"recording    {found.duration_s:g} s {source}")
    print("noise floor ", "digital silence" if floor is None else f"{floor:.1f} {unit}")
    print(f"bursts       {found.burst_count}")
    print(f"carriers     {len(found.carriers)}")
    _print_table(
        f"{'start s':>12}{'length ms':>12}{'MHz':>14}{'width kHz':>11}{unit:>8}",
        [
            f"{b.start_s:12.6f}{(b.end_s - b.start_s) * 1e3:12.3f}{b.frequency_hz / 1e6:14.6f}"
            f"{b.bandwidth_hz / 1e3:11.1f}{b.power_db:8.1f}"
            for b in found.bursts[:_SHOWN]
        ],
        found.burst_count,
        "later bursts",
    )
    rows = []
    busiest = sorted(found.channels, key=lambda channel: -(channel.duty_cycle or 0))[:_SHOWN]
    for c in sorted(busiest, key=lambda channel: channel.frequency_hz):
        duty, p01, p11 = ("-" if p is None else f"{p:.4f}" for p in (c.duty_cycle, c.p01, c.p11))
        odds = "  too short to tell" if p01 == p11 == "-" else f"{p01:>9}{p11:>9}"
        rows.append(f"{c.frequency_hz / 1e6:12.6f}{c.width_hz / 1e3:12.1f}{duty:>12}{odds}")
    step = f"  (per {found.slot_s:g} s; 0 is busy, 1 is idle)" if found.slot_s else ""
    header = f"{'channel MHz':>12}{'width kHz':>12}{'duty cycle':>12}{'p01':>9}{'p11':>9}{step}"
    _print_table(header, rows, len(found.channels), "channels that are no busier")


def _print_table(header: str, rows: list[str], total: int, others: str) -> None:
    if rows:
        print("", header, *rows, sep="\n")
    if total > len(rows):
        print(f"and {total - len(rows):,} {others}; see --json")
