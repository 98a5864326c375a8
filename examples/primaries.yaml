# Three channels shared with primary users, each busy half of the time.
radio:
  profile: loopback
spectrum:
  channels: [905 MHz, 910 MHz, 915 MHz]
  collision_limit: 0.05
scenario:
  primaries:
    - {p01: 0.2, p11: 0.8, snr_db: 5}
    - {p01: 0.2, p11: 0.8, snr_db: 5}
    - {p01: 0.2, p11: 0.8, snr_db: 5}
