"""The Town world: gym-carla's task, without CARLA. x is east, y north and z up, as in OpenDRIVE."""
