import contextlib
import logging

from typer import Exit

from cogradio.cli.options import ConfigPath, Defaults, Force, Overrides, Seed
from cogradio.cli.outputs import reserved_outputs
from cogradio.engine.errors import InputError

_OPEN_DEVICE = "open"  # the suffix of the note that a radio keeps while its device is open

log = logging.getLogger(__name__)


def radio(
    config: ConfigPath,
    seed: Seed = 0,
    overrides: Overrides = None,
    defaults: Defaults = None,
    force: Force = False,
) -> None:
    """Run the flowgraph alone, for a daemon to join at radio.endpoint."""
    from cogradio.daemon import systemd
    from cogradio.daemon.config.plan import ConfigFile
    from cogradio.daemon.control.places import runtime_file
    from cogradio.daemon.radio.child import plan_launch
    from cogradio.flowgraphs.blocks.idling import noted_as_open
    from cogradio.flowgraphs.blocks.process import run_radio

    _, plan = ConfigFile(config, overrides or (), defaults or ()).load(seed)
    if not plan.setup.profile.traits.has_samples:
        raise InputError("'profile: model' has no flowgraph; 'cogradio run' runs it")
    systemd.log_as_service()
    note = runtime_file(config, _OPEN_DEVICE) if plan.setup.profile.traits.is_hardware else None

    def on_ready() -> None:
        log.info(f"ready at {launch.endpoint}, publishing on {launch.publish}")
        systemd.notify("READY=1")

    def on_progress() -> None:
        if systemd.watchdog_s():
            systemd.notify("WATCHDOG=1")

    outputs = reserved_outputs(plan.setup.written_files, force, [config, *plan.input_files])
    with outputs, contextlib.suppress(KeyboardInterrupt):
        launch = plan_launch(plan, always_publishes=True)
        run_radio(launch, on_ready, on_progress, note and noted_as_open(launch, note))


def idle(config: ConfigPath) -> None:
    """Stop the transmitter that a killed 'cogradio radio CONFIG' has left, if it left one."""
    from cogradio.daemon.control.places import runtime_file
    from cogradio.flowgraphs.blocks.idling import idle_if_left_open

    if not idle_if_left_open(runtime_file(config, _OPEN_DEVICE)):
        raise Exit(1)
