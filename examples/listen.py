"""Print a radio's SNR, ACK/NACK and energy messages. It needs pyzmq and msgspec, not cogradio.

./run python examples/listen.py ipc:///tmp/cogradio-stream &
./run run examples/primaries.yaml --slots 10 --set radio.publish=ipc:///tmp/cogradio-stream
"""

import sys

import msgspec
import zmq

if len(sys.argv) != 2:
    sys.exit("usage: listen.py ipc://PATH, the address in radio.publish")
socket = zmq.Context().socket(zmq.SUB)
socket.subscribe(b"")
socket.connect(sys.argv[1])
while True:
    topic, body = socket.recv_multipart()
    print(topic.decode(), msgspec.msgpack.decode(body), flush=True)
