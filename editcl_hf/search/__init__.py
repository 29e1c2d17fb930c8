"""Decoding: what was asked for, the loop, and the steps of each search."""
