"""How easily a system is fooled: attacks, vulnerability, and what an imitator changed."""
