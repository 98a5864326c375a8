# Walking speed, with a mean SNR that swings between 5 and 30 dB once in 10,000 slots.
radio:
  profile: model
scenario:
  snr_db: 17.5
  doppler_hz: 5
  noise_drift_db: 25
  noise_drift_slots: 10000
