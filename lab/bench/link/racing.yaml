# Fading too fast to predict, with little diversity: seeking return alone gives a PSR below 0.9.
radio:
  profile: model
  antennas: 1x2
scenario:
  snr_db: 12
  doppler_hz: 300
