- id: editcl
  name: editcl
  description: Lists the edits that would tighten the prose, and fails if there are any. It changes no file.
  entry: editcl edit --check
  language: python
  additional_dependencies: [onnx, onnxruntime]  # With them it starts without PyTorch.
  files: \.(md|markdown|mdx)$
  require_serial: true  # Each process would load the model.
