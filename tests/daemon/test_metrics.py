import re
import socket
from http.client import HTTPConnection

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import ROOT, THREE_CHANNELS, plan, simulate

from cogradio.daemon.telemetry.metrics import Metrics
from cogradio.daemon.telemetry.metrics_server import parse_address, serve_metrics
from cogradio.daemon.telemetry.run_log_segments import Segments
from cogradio.engine.errors import InputError
from cogradio.engine.vocabulary import Peering, Reading, Report

SETTINGS = ("radio.profile=model", "link.policy=olla", *THREE_CHANNELS)
PLAN = plan(*SETTINGS)


def scrape(metrics):
    with serve_metrics(metrics, "0") as port:
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/metrics")
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    return {
        (sample.name.removeprefix("cogradio_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_scrape_agrees_with_the_figures():
    metrics = Metrics(PLAN.config, PLAN.setup.capabilities)
    figures = simulate(200, *SETTINGS, observers=[metrics])
    got = scrape(metrics)
    assert (got["slots_total",], got["psr",], got["theta_min",]) == (200, figures["psr"], 0.9)
    assert all(got["frames_total", name] == n for name, n in figures["outcomes"].items())
    assert all(got["method_frames_total", name] == n for name, n in figures["methods"].items())
    busy, idle = (got["channel_readings_total", "905000000", state] for state in ("busy", "idle"))
    assert busy / (busy + idle) == figures["read_busy_per_channel"][0]
    assert ("peer_linked",) not in got


def test_changes_and_peering_show_and_the_alerts_name_real_metrics(tmp_path):
    with Segments(tmp_path / "log", 10**6) as segments:
        metrics = Metrics(PLAN.config, PLAN.setup.capabilities, segments)
    metrics.on_change(1, {"link.theta_min": 0.5, "spectrum.channels": (1e8,)})
    peering = Peering(False, 30, {"link.acked": 7, "faults.late_turn": 2})
    for slot in range(2):
        metrics.on_report(Report(slot, 0, 1, (Reading(0, 0, True),), peering=peering))
    metrics.on_report(Report(2, 0, 1))
    got = scrape(metrics)
    assert (got["theta_min",], got["peer_linked",]) == (0.5, 0)
    assert got["channel_readings_total", "100000000", "idle"] == 1
    assert (got["packets_total", "acked", "link"], got["radio_faults_total", "late_turn"]) == (7, 2)
    named = re.findall(r"cogradio_(\w+)", (ROOT / "examples/prometheus/alerts.yml").read_text())
    assert named and set(named) <= {name for name, *_ in got}


def test_bad_addresses_name_the_cause():
    assert parse_address(":9464") == ("127.0.0.1", 9464)
    with pytest.raises(InputError, match="HOST:PORT"):
        parse_address("70000")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        metrics = Metrics(PLAN.config, PLAN.setup.capabilities)
        server = serve_metrics(metrics, str(taken.getsockname()[1]))
        with pytest.raises(InputError, match="another program uses that port"), server:
            pass
