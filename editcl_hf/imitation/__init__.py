"""Training by imitation: the oracle, the roll-in, the curriculum and the Trainer."""
