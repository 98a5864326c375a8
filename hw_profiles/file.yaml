# SigMF in, SigMF out. A recording brings its own sample rate and number of receive antennas.
driver: file
antennas: 2x2
sample_rate: 5 MHz
sample_rates: [1 Hz, 10 GHz]
frequencies: [0 Hz, 1000 GHz]
noise_floor_db: -60
noise_floor_error_db: 1
buffer_s: 20 ms
