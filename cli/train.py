from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cogradio.cli.options import AsJson, Force, Seed, print_json
from cogradio.cli.outputs import reserved_outputs
from cogradio.engine.errors import InputError, nearest
from cogradio.flowgraphs.host.output_files import write_whole

_TRAINABLE = ("tree", "neural")


def train(
    logs: Annotated[list[Path], Argument(metavar="LOG...", help="From 'cogradio run --log'.")],
    policy: Annotated[str, Option(metavar="NAME", help="tree or neural.")] = "tree",
    output: Annotated[
        Path | None, Option(metavar="FILE", help="The model, for link.options.model.")
    ] = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Learn each method's PSR from run logs. A tree prints its rules."""
    from cogradio.daemon.telemetry.run_log_segments import closed_segments
    from cogradio.lab import training

    if policy.lower() not in _TRAINABLE:
        raise InputError(f"--policy: {policy!r} cannot be trained{nearest(policy, _TRAINABLE)}")
    segments = [each for log in logs if log.exists() for each in closed_segments(log)]
    with reserved_outputs([output], force, [*logs, *segments]):
        model, figures = training.train(policy.lower(), logs, seed % 2**32)
        if output is not None:
            write_whole({output: model})
    if as_json:
        print_json(figures)
        return
    for rule in figures.get("rules", ()):
        print(rule)
    print(
        f"{figures['frames']} frames; mean squared error {figures['brier']:.4f} on frames held out,"
        f" and {figures['brier_of_curves']:.4f} by the published curves"
    )
    print("nothing was stored; --output names a file" if output is None else f"wrote {output}")
