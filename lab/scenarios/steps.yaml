# SNR that jumps, with no fading.
radio:
  profile: model
scenario:
  trace: steps.csv
