"""From a Recording to arrays: filterbank, speech frames, conditions, cepstra, fingerprint."""
