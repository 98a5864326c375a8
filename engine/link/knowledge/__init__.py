"""What a link learns: counts of outcomes, each method's SNR threshold, and forecasts."""
