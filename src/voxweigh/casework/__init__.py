"""From recordings to a calibrated, bounded and validated likelihood ratio."""
