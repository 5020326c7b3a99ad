"""What a controller practises on: a world, seen through a sensor and the controller's history."""
