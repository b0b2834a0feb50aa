"""What the systems without a single vector share: cohorts, covariates and measures."""
