# Ettus USRP N210 with a UBX daughterboard, on gigabit Ethernet.
driver: uhd
antennas: 1x1
sample_rate: 2.5 MHz
sample_rates: [200 kHz, 25 MHz]
rate_divides: 25 MHz  # 100 MHz over a multiple of 4, so that both half-band filters work
frequencies: [10 MHz, 6 GHz]
noise_floor_db: -95  # a rough guess: measure it, and set radio.noise_floor_db
noise_floor_error_db: 20
buffer_s: 20 ms
latency_s: 8 ms
turnaround_s: 1 ms
settling_s: 1 ms
burst_s: 60 ms
rx_gains: {low: 0, high: 31.5, step: 0.5, default: 15}
tx_gains: {low: 0, high: 31.5, step: 0.5, default: 0}
rx_ports: [TX/RX, RX2]
clock_sources: [internal, external, mimo, gpsdo]
crystal_ppm: 2.5
max_lo_offset: 12.5 MHz  # within the daughterboard's 40 MHz
device_args: type=usrp2
subdevices: ["A:0"]
