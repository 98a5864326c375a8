from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cogradio.cli.options import AsJson, Overrides, print_json
from cogradio.engine.errors import InputError


def doctor(
    config: Annotated[
        Path | None, Argument(metavar="[CONFIG]", help="Check for this config's radio alone.")
    ] = None,
    probe: Annotated[
        bool, Option("--probe", help="Look for radios, on USB and by network broadcast.")
    ] = False,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Check that this machine is ready for a radio, and say how to fix what is not."""
    from cogradio.daemon.config.plan import load_config
    from cogradio.lab.doctor import examine

    if overrides and not config:
        raise InputError("--set needs a CONFIG")
    findings = []
    for finding in examine(load_config(config, overrides or ()).setup if config else None, probe):
        findings.append(finding)
        if not as_json:
            print(f"{finding.status:8} {finding.name}: {finding.detail}", flush=True)
            if finding.fix:
                print(f"{'':8} fix: {finding.fix}", flush=True)
    if as_json:
        print_json([finding._asdict() for finding in findings])
    if any(finding.status == "problem" for finding in findings):
        raise Exit(1)
