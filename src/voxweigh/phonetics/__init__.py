"""The phonetician's evidence: descriptions, speech sounds and tables of measurements."""
