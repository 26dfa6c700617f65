"""The source, decoded once into a lossless copy."""
