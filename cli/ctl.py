import contextlib
import logging
import time
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from cogradio.cli import ctl_text
from cogradio.cli.haste import collect_seldom
from cogradio.cli.options import AsJson, ConfigPath, print_json
from cogradio.engine.errors import InputError, nearest

_COMMANDS = ("status", "health", "set", "reload", "explain", "top", "mute", "unmute", "save")
_SLOW_S = 300.0  # a change may have a policy to compile, and the others a disk to wait for
_TOP_PERIOD_S = 0.125

log = logging.getLogger(__name__)


def ctl(
    config: ConfigPath,
    command: Annotated[str, Argument(metavar="COMMAND", help=", ".join(_COMMANDS))],
    settings: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="For set.", show_default=False)
    ] = None,
    control: Annotated[
        str | None, Option(metavar="ipc://PATH", help="The daemon's socket, if several run CONFIG.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Look at the daemon that runs CONFIG, or change it without dropping the link."""
    if (command := command.lower()) != "top":
        collect_seldom()
    import msgspec

    from cogradio.daemon.control.ipc import ask, find_daemon

    if command not in _COMMANDS:
        raise InputError(f"there is no command {command!r}{nearest(command, _COMMANDS)}")
    if bool(settings) != (command == "set"):
        raise InputError(f"{command} takes " + ("no arguments" if settings else "KEY=VALUE"))
    if command == "top" and as_json:
        raise InputError("top is a live view; for JSON, use status")
    path = Path(control.removeprefix("ipc://")) if control else find_daemon(config)
    if command == "top":
        with contextlib.suppress(KeyboardInterrupt):
            _top(path)
        return
    is_quick = command in ("status", "health", "explain")
    answer = ask(path, command) if is_quick else ask(path, command, settings or (), _SLOW_S)
    if as_json:
        print_json(msgspec.json.decode(msgspec.json.encode(answer)))  # JSON has no infinity
    else:
        print("\n".join(ctl_text.lines(command, answer)))
    if command == "set":
        log.info("this lasts until the next reload or restart")
    if answer.get("healthy") is False or answer.get("state") == "starting":
        raise Exit(1)


def _top(path: Path) -> None:
    """The daemon only hands over its last few reports; a faster link is seen in samples."""
    import msgspec

    from cogradio.cli.view import watch
    from cogradio.daemon.control.ipc import ask
    from cogradio.engine.link.settings import LinkSettings
    from cogradio.engine.vocabulary import Capabilities, Report

    def radio_in(recent: Any) -> Capabilities:
        return msgspec.convert(recent["capabilities"], Capabilities)

    shown = -1
    with watch(LinkSettings())(radio_in(ask(path, "recent", [str(shown)]))) as view:
        while True:
            recent = ask(path, "recent", [str(shown)])
            channels = {"spectrum.channels": radio_in(recent).channels_hz}
            view.on_change(shown, recent["settings"] | channels)
            for report in msgspec.convert(recent["reports"], list[Report]):
                shown = report.slot
                view.on_report(report)
                for result in report.results:
                    view.on_result(result)
            time.sleep(_TOP_PERIOD_S)
