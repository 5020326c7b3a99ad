"""Randomization as data: what can vary, how it varies, and the seeded draws."""
