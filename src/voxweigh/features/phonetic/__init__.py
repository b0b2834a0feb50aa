"""What a phonetician measures: pitch, formants, prosody and spectra."""
