# Close to the other node.
radio:
  profile: model
scenario:
  snr_db: 32
  doppler_hz: 5
