"""Support vector machines: kernels, engines, many classes and model files."""
