"""Scripts that rebuild every shipped parameter file. See docs/reference/architecture.md."""
