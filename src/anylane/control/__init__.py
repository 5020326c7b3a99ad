"""Learning to steer: from estimates of the lane to an action."""

import sys

# Stable-Baselines3 imports the old Gym that the `official` extra brings, which would print a notice from this package.
sys.modules.setdefault("gym_notices", None)  # type: ignore[arg-type]
