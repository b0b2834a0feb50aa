"""Accuracy and speed beside the peers. See docs/figures.md."""
