"""The layers and heads of both presets, and the tensors that they read."""
