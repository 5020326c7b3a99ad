"""gym-carla's view from above. Each pixel gets the exact share of it that a shape covers, at any resolution."""
