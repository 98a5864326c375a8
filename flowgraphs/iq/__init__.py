"""IQ samples on disk: SigMF, WAV and raw files."""
