"""What runs the network: batches, threads, ONNX and its quantisation."""
