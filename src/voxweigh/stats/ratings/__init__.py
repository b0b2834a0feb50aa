"""Statistics of listeners' ratings."""
