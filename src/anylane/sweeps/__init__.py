"""Stress tests: which parameter breaks a driver, and at what value."""
