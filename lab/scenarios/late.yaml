# Feedback that takes 4 to 8 slots more, and overtakes itself.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 10
  feedback_delay: 4
  feedback_jitter: 4
