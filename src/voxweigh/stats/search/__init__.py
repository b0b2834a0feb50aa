"""Statistics of searching: who spoke when, and which of many voices it is."""
