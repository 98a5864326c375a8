# A 2x2 link at walking speed, holding a packet success rate of 90%.
radio:
  profile: loopback
link:
  theta_min: 0.9
scenario:
  snr_db: 20
  doppler_hz: 5
