"""What is said: speech sounds and words, and where they lie."""
