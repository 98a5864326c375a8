# Node 2 of two on a simulated air. Make their key first: cogradio keys payloads link.key
radio:
  profile: air
  air: air.socket
  address: 2
spectrum:
  channels: [905 MHz, 910 MHz, 915 MHz]
payloads:
  key_file: link.key
  tun: cog0
  address: 10.9.0.2/24
scenario:             # the same on both nodes, so that they meet the same primary users
  snr_db: 25
  doppler_hz: 1
  primaries:
    - {p01: 0.05, p11: 0.95, snr_db: 20}
    - {p01: 0.05, p11: 0.95, snr_db: 20}
    - {p01: 0.1, p11: 0.9, snr_db: 20}
