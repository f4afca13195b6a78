"""The steps of scripts/gpu-check. They need only NumPy and the framework that each one tries."""
