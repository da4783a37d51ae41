"""Declarative mappings, which turn other vendors' MQTT messages into records and summaries."""
