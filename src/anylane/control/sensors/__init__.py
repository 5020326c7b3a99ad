"""Stand-ins for perception that need no rendering, one for each family of worlds."""
