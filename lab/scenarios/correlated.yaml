# Antennas too close together for two streams.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 5
  correlation: 0.9
