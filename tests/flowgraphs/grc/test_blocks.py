"""The transmitter, the receiver and the detector, under GNU Radio's scheduler."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, channels
from support import wait_for

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.grc.detector import EnergyDetector
from cogradio.flowgraphs.grc.messages import make_pdu, split_pdu
from cogradio.flowgraphs.grc.methods import modem_methods
from cogradio.flowgraphs.grc.receiver import Receiver
from cogradio.flowgraphs.grc.transmitter import Transmitter
from cogradio.flowgraphs.modem.formats import Format, offered_methods
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.transmitter import data_frame


def opened(pdu):
    return pmt.to_python(pmt.car(pdu)), bytes(pmt.u8vector_elements(pmt.cdr(pdu)))


def noise(count, power, seed=0):
    return np.sqrt(power / 2) * np.random.default_rng(seed).normal(size=(count, 2)) @ [1, 1j]


@pytest.mark.parametrize("size", [0, 1, 8191])
def test_pdus_are_what_pmt_itself_makes(graph, size):
    payload = np.random.default_rng(size).bytes(size)
    fields = {"start": 2**40, "method": "µ-law", "snr_db": -1.5, "by_mode": {"stbc": 3.0}}
    assert opened(make_pdu(fields, payload)) == (fields, payload)
    assert split_pdu(graph.pdu(payload))[1] == payload


def test_a_lone_frame_crosses_a_stock_channel_with_its_snr(graph):
    sender, hearer = Transmitter(), Receiver()
    channel = channels.channel_model((10**-1.5 / 52) ** 0.5, 0.001, 1.00001, [1])
    graph.join(sender, channel)
    graph.join(channel, hearer)
    heard = graph.tap(hearer, "ok")
    graph.start()
    graph.post(sender, "pdus", graph.pdu(b"hello" * 100, frame_id=7))
    fields, payload = opened(heard(1)[0])
    assert payload == b"hello" * 100
    assert (fields["frame_id"], fields["method"], fields["source"]) == (7, "siso-qpsk-1/2", 1)
    assert fields["snr_db"] == pytest.approx(15, abs=1)


def test_two_antennas_follow_the_method_by_parameter_message_and_metadata(graph):
    sender, hearer = Transmitter(2, "stbc-qpsk-1/2"), Receiver(2)
    graph.join(sender, hearer, 2)
    heard = graph.tap(hearer, "ok")
    graph.start()
    graph.post(sender, "pdus", graph.pdu(b"first"))
    heard(1)
    graph.post(sender, "method", "VBLAST-16qam-3/4")
    wait_for(lambda: sender.nmsgs(pmt.intern("method")) == 0)
    rng = np.random.default_rng(0)
    payloads = [rng.bytes(size) for size in (0, *rng.integers(1, 1500, 99))]  # several buffers
    graph.post(sender, "pdus", graph.pdu(b"own", method="beamforming-qpsk-1/3"))
    graph.post(sender, "pdus", *map(graph.pdu, payloads))
    fields, got = zip(*map(opened, heard(102)), strict=True)
    assert got == (b"first", b"own", *payloads)
    methods = ["stbc-qpsk-1/2", "beamforming-qpsk-1/3", *["vblast-16qam-3/4"] * 100]
    assert [each["method"] for each in fields] == methods
    assert [each["frame_id"] for each in fields] == list(range(102))
    assert set(fields[0]["effective_snr_db"]) == {"beamforming", "stbc", "vblast"}


def test_bursts_are_the_modems_frames_with_their_tags(graph):
    sender, sinks = Transmitter(2, "beamforming-qpsk-1/2", padding=400), []
    for antenna in range(2):
        sinks.append(blocks.vector_sink_c())
        graph.connect((sender, antenna), sinks[-1])
    graph.kept.append(sender)
    graph.post(sender, "beam", {"beam": 77})
    graph.start()
    wait_for(lambda: sender.nmsgs(pmt.intern("beam")) == 0)
    graph.post(sender, "pdus", *[graph.pdu(b"abc", frame_id=3, power_db=-20, tx_time=1.5)] * 2)
    header = DataHeader(1, 2, 3, 0, *Format.named("beamforming-qpsk-1/2"), 3)
    bursts = np.pad(data_frame(header, b"abc", 2, 77) / 10, ((0, 0), (0, 400)))
    for sink, burst in zip(sinks, bursts, strict=True):
        wait_for(lambda: len(sink.data()) == 2 * len(burst))  # noqa: B023
        np.testing.assert_allclose(sink.data(), np.tile(burst, 2), atol=1e-7)
        tags = {(tag.offset, str(tag.key)): pmt.to_python(tag.value) for tag in sink.tags()}
        assert tags[0, "packet_len"] == tags[len(burst), "packet_len"] == len(burst)
        assert tags[len(burst), "tx_time"] == 1.5


def test_a_spoilt_payload_leaves_by_the_other_port(graph):
    frame = data_frame(DataHeader(1, 2, 9, 0, *Format.named("siso-64qam-3/4"), 900), bytes(900), 1)
    samples = np.pad(frame[0], 500)
    hearer = Receiver()
    graph.join(blocks.vector_source_c(samples + noise(len(samples), 1e-2 / 3)), hearer)
    passed, failed = graph.tap(hearer, "ok"), graph.tap(hearer, "fail")
    graph.run()  # it ends with its source
    assert [opened(pdu)[0]["frame_id"] for pdu in failed(1)] == [9]
    assert not passed()


@pytest.mark.parametrize(
    ("port", "message", "words"),
    [
        ("pdus", lambda _: "text", "expected a PDU of bytes, not text"),
        ("pdus", lambda pdu: pdu(b"x", method="siso-qpks-1/2"), "did you mean 'siso-qpsk-1/2'"),
        ("pdus", lambda pdu: pdu(b"x", method="stbc-qpsk-1/2"), "needs two transmit antennas"),
        ("pdus", lambda pdu: pdu(b"x", power_db=3), "power_db must be from -100 to 0, not 3"),
        ("pdus", lambda pdu: pdu(bytes(2000)), "2000 octets at siso-qpsk-1/2"),
        ("method", lambda _: 4, "expected a method's name, not 4"),
        ("beam", lambda _: "north", "beam must be a number, not north"),
    ],
)
def test_a_bad_message_is_named_and_the_next_frame_goes(graph, logged, port, message, words):
    sender, hearer = Transmitter(), Receiver()
    graph.join(sender, hearer)
    heard = graph.tap(hearer, "ok")
    graph.start()
    graph.post(sender, port, *[message(graph.pdu)] * 3)
    graph.post(sender, "pdus", graph.pdu(b"good"))
    assert [opened(pdu)[1] for pdu in heard(1)] == [b"good"]
    assert logged(words).count(words) == 1


def test_the_methods_offered_for_an_mtu_are_those_that_hold_it():
    def holds(method):
        try:
            data_frame(DataHeader(1, 2, 0, 0, *Format.named(method.name), 1500), bytes(1500), 2)
        except ValueError:
            return False
        return True

    offered = modem_methods("2x2", 1500)
    assert [m.name for m in offered] == [m.name for m in offered_methods(2, 2) if holds(m)]
    assert (offered[0].name, offered[0].order) == ("beamforming-qpsk-1/2", 0)


@pytest.mark.parametrize("antennas", [1, 2])
def test_the_detector_reads_noise_and_a_tone_at_their_power(graph, antennas):
    count, offsets = 5 * 8192 + 100, (-3e6, 0, 2e6)
    detector = EnergyDetector(8e6, offsets, 1e6, 8000, antennas)
    for antenna in range(antennas):
        tone = 0.1 * np.exp(2j * np.pi * 2.1e6 / 8e6 * np.arange(count))
        source = blocks.vector_source_c(tone + noise(count, 1e-4, antenna))
        graph.connect(source, (detector, antenna))
    sinks = [blocks.vector_sink_f() for _ in offsets]
    for channel, sink in enumerate(sinks):
        graph.connect((detector, channel), sink)
    graph.run()
    tone_db = 10 * np.log10(0.01 * 512 / 50 + 1e-4)  # its power, in 50 of 512 bins
    for sink, expected in zip(sinks, (-40, -40, tone_db), strict=True):
        assert sink.data() == pytest.approx([expected] * 5, abs=0.7)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Transmitter(3), "1 or 2"),
        (lambda: Transmitter(1, "vblast-qpsk-1/2"), "two transmit antennas"),
        (lambda: Receiver(0), "1 or 2"),
        (lambda: EnergyDetector(8e6, [0], 3e6), "nearest is 4e"),
        (lambda: EnergyDetector(8e6, [915e6], 1e6), "offsets within"),
    ],
)
def test_bad_parameters_are_refused_at_once(make, words):
    with pytest.raises(InputError, match=words):
        make()
