"""Outside simulators behind the interface of a world."""
