# One MCS that never works, while faster ones do.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 5
  broken: [64qam-2/3]
