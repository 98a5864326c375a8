# An interferer that the link does not sense, on for a fifth of the time.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 5
  primaries:
    - {p01: 0.2, p11: 0.95, snr_db: 10}
