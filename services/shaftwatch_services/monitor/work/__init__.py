"""The loop back to maintenance: work orders, their findings, and advice to the machine."""
