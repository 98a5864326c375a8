# 25 km/h.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 20
