# 70 km/h, with longer echoes.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 60
  delay_spread_s: 300 ns
