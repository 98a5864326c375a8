# Ettus USRP X310 with two UBX daughterboards, on Ethernet.
driver: uhd
antennas: 2x2
sample_rate: 2 MHz
sample_rates: [200 kHz, 50 MHz]
rate_divides: 50 MHz  # 200 MHz over a multiple of 4, so that both half-band filters work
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
clock_sources: [internal, external, gpsdo]
crystal_ppm: 2.5
max_lo_offset: 12.5 MHz  # within the narrower UBX's 40 MHz
device_args: type=x300,master_clock_rate=200e6,dboard_clock_rate=20e6  # for a UBX below 1 GHz
subdevices: ["A:0", "B:0"]
