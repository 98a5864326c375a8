# Near the edge of coverage.
radio:
  profile: model
scenario:
  snr_db: 3
  doppler_hz: 5
