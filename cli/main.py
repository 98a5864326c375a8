"""The `cogradio` command."""

import io
import logging
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from cogradio.cli import (
    bench,
    check,
    compare,
    ctl,
    curves,
    demo,
    doctor,
    grc,
    install,
    keys,
    methods,
    radio,
    report,
    reproduce,
    run,
    schema,
    sense,
    train,
)
from cogradio.engine.errors import InputError, RadioError, describe
from cogradio.engine.policies import PolicyError
from cogradio.flowgraphs.devices.access import forbid_radios

app = typer.Typer(
    help="A real-time cognitive engine for software-defined radios.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    run.run,
    radio.radio,
    ctl.ctl,
    check.check,
    schema.schema,
    report.report,
    doctor.doctor,
    methods.methods,
    sense.sense,
    compare.compare,
    reproduce.reproduce,
    bench.bench,
    curves.curves,
    keys.keys,
    install.install,
    radio.idle,
    train.train,
):
    app.command()(command)
for tool in (grc.grc, grc.grcc):
    app.command(context_settings={"ignore_unknown_options": True})(tool)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version  # slow to import

        print(f"cogradio {version('cogradio')}")
        raise typer.Exit


@app.callback()
def _before_command(
    context: typer.Context,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    if context.invoked_subcommand in ("demo", "bench", "reproduce"):
        forbid_radios()


def main() -> None:
    _open_standard_streams()
    # The matrices here are tiny, and idle BLAS threads would spin on the radio's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:  # as under nohup
            signal.signal(stop, signal.default_int_handler)
    messages = logging.StreamHandler()
    messages.setFormatter(logging.Formatter("cogradio: %(message)s"))
    logger = logging.getLogger("cogradio")
    logger.addHandler(messages)
    logger.setLevel(logging.INFO)
    try:
        try:
            app(prog_name="cogradio")
        finally:
            _flush_output()
    except (InputError, PolicyError, RadioError, OSError) as error:
        if isinstance(error, PolicyError) and error.__cause__:
            traceback.print_exception(error.__cause__)
        if not isinstance(error, BrokenPipeError):  # its reader has seen enough, as with `| head`
            logger.error(describe(error))
        sys.exit(2 if isinstance(error, InputError) else 1)


def _open_standard_streams() -> None:
    """One that was closed leads nowhere, lest the next file to be opened take its place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may be in any encoding


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit tries again
        raise OSError(error.errno, error.strerror, "standard output") from None
