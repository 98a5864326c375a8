# Node 1 of two, on a HackRF One. Copy the same link.key to both hosts.
radio:
  profile: hackrf-one
  address: 1
  frequency: 915 MHz
  allowed_bands: []   # fill in the [low, high] pairs that you are licensed to send in
  tx_gain: 0 dB       # raise it a little at a time
payloads:
  key_file: link.key
  tun: cog0
  address: 10.9.0.1/24
