# Ettus USRP B210, on USB 3. The rates are those that it holds on two channels.
driver: uhd
antennas: 2x2
sample_rate: 2 MHz
sample_rates: [200 kHz, 30.72 MHz]
frequencies: [70 MHz, 6 GHz]
noise_floor_db: -110  # a rough guess: measure it, and set radio.noise_floor_db
noise_floor_error_db: 20
buffer_s: 20 ms
latency_s: 12 ms  # USB, and a retune of the transmitter
turnaround_s: 1 ms
settling_s: 1 ms
burst_s: 60 ms
rx_gains: {low: 0, high: 76, step: 1, default: 40}
tx_gains: {low: 0, high: 89.75, step: 0.25, default: 0}
rx_ports: [TX/RX, RX2]
clock_sources: [internal, external, gpsdo]
crystal_ppm: 2
max_lo_offset: 7.68 MHz  # a quarter of the fastest master clock
max_hop: 100 MHz  # beyond it the AD936x calibrates itself again
device_args: type=b200
subdevices: ["A:A", "A:B"]
