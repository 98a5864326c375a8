# `cogradio demo`: a link whose SNR falls and recovers, among three primary users.
radio:
  profile: loopback
  sample_rate: 1 MHz
  realtime: true
link:
  theta_min: 0.9
spectrum:
  channels: [905 MHz, 910 MHz, 915 MHz]
scenario:
  trace: demo_snr.csv
  primaries:
    - {p01: 0.05, p11: 0.95, snr_db: 10}
    - {p01: 0.10, p11: 0.85, snr_db: 10}
    - {p01: 0.20, p11: 0.80, snr_db: 10}
