"""Evaluating and calibrating anyone's scores."""
