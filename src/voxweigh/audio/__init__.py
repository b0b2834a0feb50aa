"""From a file or an array to a Recording; label files; simulated channels."""
