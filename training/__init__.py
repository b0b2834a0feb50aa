"""Scripts that rebuild every shipped parameter file. See docs/architecture.md."""
