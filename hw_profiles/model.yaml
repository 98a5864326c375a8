# The loopback's slots and scenarios from the modem's measured curves: no samples, no GNU Radio.
driver: model
antennas: 2x2
sample_rate: 5 MHz
sample_rates: [100 kHz, 100 MHz]
frequencies: [1 MHz, 100 GHz]
noise_floor_db: -60
noise_floor_error_db: 1
buffer_s: 0
