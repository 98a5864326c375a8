import contextlib
import logging

from cogradio.cli.options import ConfigPath, Force, Overrides, Seed
from cogradio.cli.outputs import check_outputs
from cogradio.engine.errors import InputError

log = logging.getLogger(__name__)


def radio(
    config: ConfigPath, seed: Seed = 0, overrides: Overrides = None, force: Force = False
) -> None:
    """Run the flowgraph alone, for a daemon to join at radio.endpoint."""
    from cogradio.daemon.config import load_config
    from cogradio.daemon.connection import plan_launch
    from cogradio.flowgraphs.blocks.process import run_radio

    plan = load_config(config, overrides or (), seed)
    if plan.setup.profile.driver == "model":
        raise InputError("'profile: model' has no flowgraph; 'cogradio run' runs it")
    check_outputs(plan.setup.written_files, force)
    launch = plan_launch(plan)
    with contextlib.suppress(KeyboardInterrupt):
        run_radio(
            launch, lambda: log.info(f"ready at {launch.endpoint}, publishing on {launch.publish}")
        )
