"""Who is speaking: galleries, identification and named turns."""
