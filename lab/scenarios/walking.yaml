# Walking speed at 915 MHz.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 5
