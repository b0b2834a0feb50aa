"""The text-dependent `hmm` system, its word models and their training."""
