"""The driver: perception and control as one module, its ONNX file, and running that file."""
