"""Learning to steer: from estimates of the lane to an action."""
