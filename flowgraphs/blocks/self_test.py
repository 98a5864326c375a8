"""What `doctor` asks of GNU Radio. Run as a module, since a broken installation can crash."""

import json
import sys

import numpy as np

from cogradio.flowgraphs.blocks.runtime import require_gnuradio


def gnuradio() -> str:
    """Passes NumPy arrays through a flowgraph, which bindings built for another NumPy cannot."""
    from gnuradio import blocks, gr

    from cogradio.flowgraphs.devices.drivers.streams import Tap

    if int(gr.api_version()) < 10:
        raise RuntimeError(f"GNU Radio {gr.version()} is older than 3.10")
    heard: list[complex] = []
    graph = gr.top_block()
    source = blocks.vector_source_c([1j, 2])
    tap = Tap(1, "none", lambda samples, _: heard.extend(samples[0]))
    graph.connect(source, tap)
    graph.run()
    if heard != [1j, 2]:
        raise RuntimeError(f"a Python block was handed {heard}")
    return f"{gr.version()}, with NumPy {np.__version__}"


def uhd() -> str:
    from gnuradio import uhd

    return f"UHD {uhd.get_version_string()}"


def hackrf() -> str:
    from cogradio.flowgraphs.devices.drivers.soapy_search import has_module

    if not has_module("HackRF"):
        raise RuntimeError("SoapySDR has no HackRF module")
    return "gr-soapy and SoapyHackRF"


def probe(driver: str) -> str:
    from cogradio.flowgraphs.devices.drivers.opening import load_driver

    found = [
        " ".join(each[key] for key in ("product", "device", "serial", "addr") if each.get(key))
        for each in load_driver(driver).find()
    ]
    if not found:
        raise RuntimeError("none was found")
    return "; ".join(found)


if __name__ == "__main__":
    question = {each.__name__: each for each in (gnuradio, uhd, hackrf, probe)}[sys.argv[1]]
    try:
        require_gnuradio()
        answer = [True, question(*sys.argv[2:])]
    except Exception as error:
        answer = [False, str(error)]
    print(f"\n{json.dumps(answer)}")
