from cogradio.cli.options import AsJson, ConfigPath, Overrides, print_json


def check(config: ConfigPath, overrides: Overrides = None, as_json: AsJson = False) -> None:
    """Validate a config and the files that it names. Touches no hardware."""
    import msgspec

    from cogradio.daemon.config import load_config

    resolved = load_config(config, overrides or ()).config
    if as_json:
        print_json(msgspec.to_builtins(resolved, enc_hook=str))
        return
    radio, spectrum = resolved.radio, resolved.spectrum
    where = (
        f"{spectrum.policy} over {len(spectrum.channels)} channels"
        if spectrum
        else f"on {radio.frequency / 1e6:g} MHz"
    )
    print(f"{config} is valid: {radio.profile} {radio.antennas}, {resolved.link.policy}, {where}")
