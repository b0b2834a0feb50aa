"""Listening tests: their designs, their responses, and panels set beside machines."""
