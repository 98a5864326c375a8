"""A run's figures, for a person to read."""

from typing import Any

from cogradio.cli.options import print_json

_ROWS = (
    ("psr", "packet success rate", "{:.3f}"),
    ("spectral_efficiency", "spectral efficiency", "{:.2f} bits per subcarrier use"),
    ("fraction_of_oracle", "fraction of oracle", "{:.3f}"),
    ("goodput_bps", "goodput", "{:,.0f} bit/s"),
    ("collision_rate", "collision rate", "{:.3f}"),
    ("mid_slot_collision_rate", "mid-slot collisions", "{:.3f}"),
    ("idle_slots_used", "idle slots used", "{:.3f}"),
    ("idle_per_sensed", "idle per sensed", "{:.3f}"),
    ("linked", "linked to its peer", "{:.1%} of the time"),
    ("slots_per_second", "speed", "{:,.0f} slots/s"),
)


def print_figures(figures: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(figures)
        return
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in figures["outcomes"].items())
    rows = [
        ("slots", f"{figures['slots']} in {figures['radio_time_s']:.2f} s of radio time"),
        ("frames", outcomes),
    ]
    rows += [
        (label, form.format(figures[key]))
        for key, label, form in _ROWS
        if figures.get(key) is not None
    ]
    if "read_busy_per_channel" in figures:
        busy = figures["read_busy_per_channel"]
        shares = ("-" if each is None else f"{each:.0%}" for each in busy)
        rows.append(("read busy, by channel", " ".join(shares)))
    if "link.offered" in (counters := figures.get("counters", {})):
        stages = "offered", "acked", "given_up", "delivered"
        rows.append(("packets", ", ".join(f"{counters[f'link.{n}']} {n}" for n in stages)))
    for rank, (name, count) in enumerate(list(figures["methods"].items())[:3]):
        rows.append(("" if rank else "most used", f"{name} ({count / figures['frames']:.0%})"))
    for label, value in rows:
        print(f"{label:23}{value}")
