"""Trains the link network on simulated links and a packet log."""
