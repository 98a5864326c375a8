"""A config's JSON Schema, with the shipped profiles, and each built-in policy's own options."""

from cogradio.daemon.config.plan import Config
from cogradio.daemon.config.plugins import LINK, SPECTRUM
from cogradio.engine.policies import Builtin
from cogradio.hw_profiles.profile import SHIPPED
from cogradio.hw_profiles.reader.json_schema import Schema, any_case, json_schema


def config_schema() -> Schema:
    whole = json_schema(Config)
    for key in ("profile", "peer_profile"):
        whole["properties"]["radio"]["properties"][key]["examples"] = sorted(SHIPPED)
    for family in (LINK, SPECTRUM):
        section = whole["properties"][family.section]
        section["properties"]["policy"]["examples"] = list(family.builtins)
        section["allOf"] = [_options_of(*each) for each in family.builtins.items()]
    dialect = "http://json-schema.org/draft-07/schema#"  # the newest that every editor reads
    return {"$schema": dialect, "title": "cogradio config", **whole}


def _options_of(name: str, policy: Builtin) -> Schema:
    named = {"policy": {"type": "string", "pattern": f"^{any_case([name])}$"}}
    options = {"options": json_schema(policy.options) | {"type": ["object", "null"]}}
    return {"if": {"properties": named, "required": ["policy"]}, "then": {"properties": options}}
