# Multipath that never moves.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 0
