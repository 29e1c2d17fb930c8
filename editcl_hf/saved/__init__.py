"""Saved models: their files, their code, their cards and the Hub."""
