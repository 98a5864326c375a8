# An SNR estimate that is 5 dB too high.
radio:
  profile: model
scenario:
  snr_db: 18
  doppler_hz: 5
  snr_bias_db: 5
