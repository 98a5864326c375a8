import re
from pathlib import Path
from typing import Annotated

from typer import Argument

from cogradio.engine.errors import InputError, nearest

_KINDS = ("payloads", "curve", "listener")


def keys(
    kind: Annotated[str, Argument(metavar="KIND", help=", ".join(_KINDS))],
    path: Annotated[Path, Argument(help="A file for payloads, and a folder for the others.")],
    name: Annotated[str | None, Argument(help="A listener's.", show_default=False)] = None,
) -> None:
    """Make keys: one for two nodes' payloads, CURVE's for a radio and daemon, or a listener's."""
    from cogradio.flowgraphs.network.keys import create_key
    from cogradio.flowgraphs.transport.zmq_auth import create_pairs

    kind = kind.lower()
    if kind not in _KINDS:
        raise InputError(f"there are no {kind!r} keys{nearest(kind, _KINDS)}")
    if name is not None and not (kind == "listener" and re.fullmatch(r"[\w-]+", name)):
        raise InputError("only a listener takes a name, of letters, digits and hyphens")
    if kind == "payloads":
        create_key(path)
        print(f"{path}: copy it to the other node, and name it in payloads.key_file on both")
    elif kind == "curve":
        create_pairs(path, ["radio", "daemon"])
        print(f"{path}: name this folder in radio.curve_keys")
        print("the radio's host needs radio.key_secret and daemon.key")
        print("the daemon's host needs daemon.key_secret and radio.key")
    else:
        public, secret = create_pairs(path, [f"listener-{name}" if name else "listener"])
        print(f"the radio's host needs {public}\nthe listener needs {secret} and radio.key")
