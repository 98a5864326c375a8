# Great Scott Gadgets HackRF One. Its times follow from USB buffers of 16 ms at 8 MS/s.
driver: hackrf
antennas: 1x1
sample_rate: 2 MHz
oversampling: 4
sample_rates: [8 MHz, 20 MHz]  # slower, its converters alias and its buffers outlast the times below
rate_step: 1 MHz
frequencies: [1 MHz, 6 GHz]
noise_floor_db: -95  # a rough guess: measure it, and set radio.noise_floor_db
noise_floor_error_db: 25
buffer_s: 200 ms
latency_s: 180 ms  # resampling, stopping the receiver, and four buffers that leave before the burst
turnaround_s: 50 ms
settling_s: 3 ms
burst_s: 300 ms
keying_s: 110 ms
rx_gains: {low: 0, high: 102, step: 2, default: 48}  # LNA and VGA; the amplifier stays off
tx_gains: {low: 0, high: 47, step: 1, default: 0}
crystal_ppm: 20
max_lo_offset: 5 MHz
