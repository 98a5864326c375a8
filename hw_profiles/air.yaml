# One node on a simulated air, which it shares with another radio process at `radio.air`.
driver: air
antennas: 2x2
sample_rate: 2 MHz
sample_rates: [100 kHz, 100 MHz]
frequencies: [1 MHz, 100 GHz]
noise_floor_db: -60
noise_floor_error_db: 1
buffer_s: 20 ms
latency_s: 4 ms
turnaround_s: 0.5 ms
settling_s: 0.2 ms
burst_s: 30 ms
rx_gains: {low: 0, high: 60}
# These have no effect. They are here so that any real radio's config runs on the air.
rx_ports: [TX/RX, RX2]
clock_sources: [internal, external, gpsdo, mimo]
