from cogradio.cli.options import AsJson, print_json


def schema(as_json: AsJson = True) -> None:
    """Print a config's JSON Schema, for an editor's completion and checks."""
    from cogradio.daemon.config.schema import config_schema

    print_json(config_schema())
