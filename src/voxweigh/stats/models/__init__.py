"""Statistical models of speakers and of speech, on which the systems are built."""
