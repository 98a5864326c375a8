import logging

from cogradio.cli.haste import collect_seldom
from cogradio.cli.options import AsJson, ConfigPath, Overrides, print_json
from cogradio.cli.outputs import check_outputs
from cogradio.engine.errors import InputError

log = logging.getLogger(__name__)


def check(config: ConfigPath, overrides: Overrides = None, as_json: AsJson = False) -> None:
    """Validate a config and the files that it names. Touches no hardware."""
    collect_seldom()
    import msgspec

    from cogradio.daemon.config.plan import load_config
    from cogradio.engine.spectrum.settings import MEASURED_ERROR_DB
    from cogradio.engine.units import mhz
    from cogradio.flowgraphs.devices.tuning import crystal_warning
    from cogradio.flowgraphs.radio.checks import sensing_delay_s

    resolved, setup = load_config(config, overrides or ())
    if warning := crystal_warning(setup.device):
        log.warning(warning)
    if (
        resolved.spectrum
        and setup.device.transmit
        and setup.noise_floor_error_db > MEASURED_ERROR_DB
    ):
        log.warning(
            f"the noise floor is known only to ±{setup.noise_floor_error_db:g} dB, so even a free"
            " channel counts as busy until signals have come and gone on it; measure the floor"
            " with the antenna port terminated, and set radio.noise_floor_db"
        )
    try:
        check_outputs([resolved.daemon.state, resolved.daemon.log], True)
    except InputError as error:  # a service's folders are made as it starts
        log.warning(f"as things stand, 'run' {error}")
    if as_json:
        print_json(msgspec.to_builtins(resolved, enc_hook=str))
        return
    radio = resolved.radio
    spectrum = resolved.spectrum
    where = (
        f"{spectrum.policy} over {len(spectrum.channels)} channels"
        if spectrum
        else f"on {mhz(radio.frequency)}"
    )
    device = (
        radio.profile
        if setup.profile.traits.is_users_flowgraph
        else f"{radio.profile} {radio.antennas}"
    )
    print(f"{config} is valid: {device}, {resolved.link.policy}, {where}")
    if setup.profile.traits.has_peer and setup.device.transmit:
        print(
            f"A slot lasts {1e3 * setup.capabilities.slot_s:.3g} ms, and the delay from sensing to"
            f" air is {1e3 * sensing_delay_s(setup):.3g} ms."
        )
