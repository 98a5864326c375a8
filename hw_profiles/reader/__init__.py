"""The YAML parser and the JSON Schema that profiles and configs share."""
