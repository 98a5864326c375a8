import logging
from importlib.util import find_spec
from pathlib import Path

from cogradio.cli.options import AsJson, Seed
from cogradio.cli.summary import print_figures

_DURATION_S = 20.0

log = logging.getLogger(__name__)


def demo(seed: Seed = 0, as_json: AsJson = False) -> None:
    """Watch the engine learn a changing, simulated channel for 20 seconds."""
    from cogradio.cli.view import watch
    from cogradio.daemon.config.plan import load_config
    from cogradio.daemon.session import run_session

    plan = load_config(Path(__file__).with_name("demo.yaml"), seed=seed)
    log.info(
        "a simulated 2x2 link starts knowing nothing; its SNR will fall from 24 to 8 dB and recover"
    )
    live_view = None if as_json else watch(plan.config.link)
    if find_spec("gnuradio"):
        figures = run_session(plan, duration_s=_DURATION_S, live_view=live_view)
    else:
        from cogradio.lab.bare_run import run_bare

        log.info("this Python has no GNU Radio, so the modem runs here, outside any flowgraph")
        figures = run_bare(plan, _DURATION_S, live_view)
    print_figures(figures, as_json)
