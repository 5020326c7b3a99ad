"""Scoring a driver on a fixed list of seeded episodes."""
