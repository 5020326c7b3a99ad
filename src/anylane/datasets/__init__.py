"""What perception learns from: scenes that are drawn on demand or stored, and real frames."""
