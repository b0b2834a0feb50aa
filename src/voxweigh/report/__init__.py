"""Figures, and one description of a report that is rendered as HTML or PDF."""
