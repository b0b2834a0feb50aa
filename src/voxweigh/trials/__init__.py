"""A recording analysed, in batches and cached, and pairs of them scored by each system."""
