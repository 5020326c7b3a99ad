"""Learning to see: from a camera frame to an estimate of the lane."""
