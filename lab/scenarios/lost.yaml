# Three feedback frames in ten are lost, and one in fifty holds nonsense.
radio:
  profile: model
scenario:
  snr_db: 20
  doppler_hz: 10
  feedback_loss: 0.3
  absurd_snr: 0.02
