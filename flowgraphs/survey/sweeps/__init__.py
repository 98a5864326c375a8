"""The survey of rtl_power and hackrf_sweep files."""
