"""What runs inside a wheel. It is copied in, with every module of ours that it imports.

Each module is the NumPy twin of a part of the exported graph. None may import TensorFlow.
"""
