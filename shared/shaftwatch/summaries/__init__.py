"""The condition of machines whose sensors send a few numbers in place of a waveform."""
