# Your own GNU Radio flowgraph, with a Daemon Bridge block. The block says what the modem can do.
driver: bridge
antennas: 2x2
sample_rate: 5 MHz
sample_rates: [1 Hz, 10 GHz]
frequencies: [0 Hz, 1000 GHz]
noise_floor_db: 0
buffer_s: 0
