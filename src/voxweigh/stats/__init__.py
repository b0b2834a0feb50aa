"""From arrays to numbers. Nothing here knows of audio."""
