"""Tells people and other systems of alarms, from a queue that survives a restart."""
