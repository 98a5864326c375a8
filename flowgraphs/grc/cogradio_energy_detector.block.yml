id: cogradio_energy_detector
label: Energy Detector
category: '[cogradio]'
flags: [python]

parameters:
- {id: sample_rate, label: Sample Rate, dtype: real, default: samp_rate}
- {id: channels, label: Channel Offsets (Hz), dtype: real_vector, default: '[0]'}
- {id: bandwidth, label: Bandwidth (Hz), dtype: real, default: samp_rate}
- {id: samples, label: Samples per Reading, dtype: int, default: '4096'}
- {id: antennas, label: Antennas, dtype: int, default: '1', options: ['1', '2'], hide: part}

inputs:
- {domain: stream, dtype: complex, multiplicity: '${ antennas }'}

outputs:
- {domain: stream, label: dB, dtype: float, multiplicity: '${ len(channels) }'}

asserts:
- ${ antennas in (1, 2) }
- ${ len(channels) > 0 }
- ${ bandwidth > 0 and round(sample_rate / bandwidth, 4) in [2**n for n in range(11)] }
- ${ max(map(abs, channels)) <= (sample_rate - bandwidth) / 2 }
- ${ 0 < samples <= 2**20 }

templates:
  imports: from cogradio.flowgraphs.grc.detector import EnergyDetector
  make: EnergyDetector(${sample_rate}, ${channels}, ${bandwidth}, ${samples}, ${antennas})

documentation: |-
  Gives a stream of energy readings for each channel, in dB. A reading is the mean density over the middle four fifths of the channel, leaving out DC, and is scaled so that white noise reads its mean power per sample.

  Channel Offsets: from the centre of the stream.
  Bandwidth: of each channel; the sample rate over 1, 2, 4 ... 1024.
  Samples per Reading: rounded up to a multiple of 64 * sample rate / bandwidth.

file_format: 1
