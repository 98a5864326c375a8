"""How long the commands take to answer, with the kernels compiled."""

from collections.abc import Mapping
from functools import partial

from cogradio.lab.bench.harness.command import cogradio
from cogradio.lab.bench.harness.result import Row, side_by_side
from cogradio.lab.bench.harness.rig import running_rig

_ANSWER_S = 0.5
_FIRST_FRAME_S = 3.0
_LINK = "radio: {profile: loopback}\n"
_SPECTRUM = f"{_LINK}spectrum: {{channels: [905 MHz, 910 MHz, 915 MHz]}}\n"


def measure() -> list[Row]:
    with running_rig() as rig:
        rows = _time({"ctl": ("ctl", rig.config, "status")}, _ANSWER_S)
        for unit in (rig.daemon, rig.radio):
            unit.kill()
        link = rig.folder / "plain.yaml"
        spectrum = rig.folder / "spectrum.yaml"
        link.write_text(_LINK)
        spectrum.write_text(_SPECTRUM)
        quick = {
            "help": ("--help",),
            "check": ("check", link),
            "check-spectrum": ("check", spectrum),
        }
        # A run of one slot has sent its frame, heard the answer and ended its radio.
        runs = {
            name: ("run", config, "--slots", 1)
            for name, config in (("run", link), ("run-spectrum", spectrum))
        }
        return rows + _time(quick, _ANSWER_S) + _time(runs, _FIRST_FRAME_S)


def _time(commands: Mapping[str, tuple[object, ...]], limit_s: float) -> list[Row]:
    def seconds(arguments: tuple[object, ...]) -> float:
        return cogradio(*arguments).wall_s

    figures = side_by_side(*(partial(seconds, each) for each in commands.values()), rounds=5)
    return [
        Row.less(f"start-{name}", figure, limit_s, 1.0, "seconds, beside the limit")
        for name, figure in zip(commands, figures, strict=True)
    ]
