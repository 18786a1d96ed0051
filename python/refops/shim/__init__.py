"""On sys.path, this folder gives RefOps the name onnxruntime."""
