"""Is this recording fit to compare? Each check returns findings that refuse or flag."""
