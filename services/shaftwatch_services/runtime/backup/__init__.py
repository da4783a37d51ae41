"""Backups of a data directory and its databases, made while the stack runs."""
