"""Alarms by ISA-18.2: one for each episode, with its audit trail."""
