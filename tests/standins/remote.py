"""A transceiver in a process of its own, where the stand-ins are, driven from a test."""

import inspect
import os
import pickle
import select
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from cogradio.daemon.config.plan import resolve_config


def device_for(profile, **radio):
    written = {"profile": str(profile), "address": "1", "allowed_bands": [["902M", "928M"]]}
    written |= {
        key: value if isinstance(value, list) else str(value) for key, value in radio.items()
    }
    return resolve_config({"radio": written}, Path()).setup.device


def frames(count, antennas, seed=0):
    """Payloads, and the burst that carries them."""
    from cogradio.flowgraphs.modem.formats import Format
    from cogradio.flowgraphs.modem.header import DataHeader
    from cogradio.flowgraphs.modem.transmitter import data_frame

    form = Format.named("vblast-16qam-1/2" if antennas == 2 else "siso-16qam-1/2")
    rng = np.random.default_rng(seed)
    payloads = [rng.bytes(form.standard_length) for _ in range(count)]
    parts = [
        data_frame(DataHeader(1, 2, n, 0, *form, len(payload)), payload, antennas)
        for n, payload in enumerate(payloads)
    ]
    return payloads, np.concatenate(parts, axis=1)


def payloads_in(heard):
    from cogradio.flowgraphs.modem.receiver import Receiver

    receiver = Receiver(len(heard[0][1]))
    return [each.payload for _, samples in heard for each in receiver.push(samples) if each.intact]


def gaps(heard):
    ends = [start + samples.shape[1] for start, samples in heard]
    return [
        (end, then.start) for end, then in zip(ends, heard[1:], strict=False) if end != then.start
    ]


def until(result, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := result()):
        assert time.monotonic() < deadline
    return value


def opened(node, settings):
    remote = Remote(node)
    remote.open(settings)
    return remote


class Remote:
    """Calls the methods of a `Served`. `begin` and `finish` let two nodes work at once."""

    def __init__(self, node):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = node.start([sys.executable, __file__], **pipes)

    def begin(self, name, *arguments):
        pickle.dump((name, arguments), self._process.stdin)
        self._process.stdin.flush()

    def finish(self):
        result = pickle.load(self._process.stdout)
        if isinstance(result, Exception):
            raise result
        return result

    def __getattr__(self, name):
        return lambda *arguments: self.begin(name, *arguments) or self.finish()


class Served:
    radio, unclaimed = None, ()

    def keep_up(self):
        """A node never stops reading, as this one would while its test is busy."""
        if self.radio:
            self.unclaimed = self.listen(0)

    def tune(self, *arguments):
        self.unclaimed = ()
        return self.radio.tune(*arguments)

    def close(self):
        self.radio = self.radio.close()

    def open(self, settings):
        from cogradio.flowgraphs.devices.drivers.opening import open_transceiver

        self.radio, self.settings = open_transceiver(settings), settings

    def idle(self, settings):
        from cogradio.flowgraphs.devices.drivers.opening import idle_device

        idle_device(settings)

    def zero(self):
        """The monotonic time at the radio's time 0."""
        return min(
            -self.radio.now() / self.settings.sample_rate + time.monotonic() for _ in range(20)
        )

    def send_in(self, seconds, frequency_hz, burst):
        start = self.radio.now() + round(seconds * self.settings.sample_rate)
        self.radio.send(start, frequency_hz, burst)
        return start

    def listen(self, seconds):
        """What `read` gives, until it has given all of the next so many seconds or falls silent."""
        end, heard = self.radio.now() + seconds * self.settings.sample_rate, [*self.unclaimed]
        self.unclaimed = ()
        while True:
            start, samples = piece = self.radio.read()
            if (start if samples.size else self.radio.now()) > end:
                return heard + [piece] * bool(samples.size)
            heard += [piece] * bool(samples.size)

    def __getattr__(self, name):
        found = getattr(self.radio, name)
        return found if inspect.ismethod(found) else lambda: found


def serve():
    served, answers = Served(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the drivers print
    while True:
        while not select.select([sys.stdin], [], [], 0.15)[0]:
            served.keep_up()
        name, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = getattr(served, name)(*arguments)
        except Exception as error:
            result = error
        pickle.dump(result, answers)
        answers.flush()


if __name__ == "__main__":
    serve()
