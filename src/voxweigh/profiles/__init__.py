"""From scores to a bounded likelihood ratio, with its validation and its file."""
