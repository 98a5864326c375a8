id: cogradio_receiver
label: OFDM Receiver
category: '[cogradio]'
flags: [python]

parameters:
- {id: antennas, label: Antennas, dtype: int, default: '1', options: ['1', '2']}

inputs:
- {domain: stream, dtype: complex, multiplicity: '${ antennas }'}

outputs:
- {domain: message, id: ok, optional: true}
- {domain: message, id: fail, optional: true}

asserts:
- ${ antennas in (1, 2) }

templates:
  imports: from cogradio.flowgraphs.grc.receiver import Receiver
  make: Receiver(${antennas})

documentation: |-
  Finds the OFDM Transmitter's frames in a stream, and learns each one's method from its header. The vblast methods need two antennas.

  ok: PDUs whose CRC holds.
  fail: PDUs whose header was read, but whose CRC fails.

  Metadata: frame_id, method, source, destination, start (in samples), snr_db, effective_snr_db (by mode), beam and, with 2x2, eigen_spread_db. Connect ok and fail to a Daemon Bridge's ack and nack.

file_format: 1
