"""Methods of comparing voices, all behind one protocol."""
