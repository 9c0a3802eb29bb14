"""ONNX Runtime and TensorRT, called as a torch module is: tensors in, a tuple of tensors out."""
