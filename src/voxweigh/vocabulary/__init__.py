"""Word models for the `hmm` system, trained and validated on the examiner's own words."""
