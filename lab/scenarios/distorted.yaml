# A transmitter whose distortion rules out 256-QAM at any SNR.
radio:
  profile: model
scenario:
  snr_db: 32
  doppler_hz: 5
  distortion_db: -19
