id: cogradio_transmitter
label: OFDM Transmitter
category: '[cogradio]'
flags: [python]

parameters:
- {id: antennas, label: Antennas, dtype: int, default: '1', options: ['1', '2']}
- {id: method, label: Method, dtype: string, default: siso-qpsk-1/2}
- {id: source, label: Source Address, dtype: int, default: '1', hide: part}
- {id: destination, label: Destination Address, dtype: int, default: '2', hide: part}
- {id: padding, label: Padding (samples), dtype: int, default: '512', hide: part}
- {id: length_tag, label: Length Tag, dtype: string, default: packet_len, hide: part}

inputs:
- {domain: message, id: pdus}
- {domain: message, id: method, optional: true}
- {domain: message, id: beam, optional: true}

outputs:
- {domain: stream, dtype: complex, multiplicity: '${ antennas }'}

asserts:
- ${ antennas in (1, 2) }
- ${ method.count('-') == 2 }
- ${ antennas == 2 or method.lower().startswith('siso-') }
- ${ 0 <= source < 256 and 0 <= destination < 256 }
- ${ 0 <= padding <= 2**20 }

templates:
  imports: from cogradio.flowgraphs.grc.transmitter import Transmitter
  make: Transmitter(${antennas}, ${method}, ${source}, ${destination}, ${padding}, ${length_tag})
  callbacks:
  - set_method(${method})

documentation: |-
  Sends each PDU of bytes as one burst, with a length tag and the PDU's metadata on its first sample. Between bursts it produces nothing.

  Method: a mode, a modulation and a code, as in stbc-16qam-3/4; 'cogradio methods' lists them. One antenna sends only siso.
  Padding: zeros after each frame. The receiver needs up to 320, and filters on the way hold back a few more.
  Minoutbuf: set it to 32768 before a tagged stream block, which needs a whole burst in the buffer.

  pdus: 'method', 'frame_id' and 'power_db' in the metadata hold for that frame.
  method: a name, or a dictionary with 'method' and optionally 'power_db', for the PDUs that follow.
  beam: a number, or a PDU from the receiver, which steers beamforming.

file_format: 1
