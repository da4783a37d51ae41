"""Labelled recordings as a whole: where to get some, and what is wrong with them."""
