"""What runs on the robot. `anylane export` copies this package whole.

So it keeps to Python 3.8 and imports nothing else of anylane. The relay, and all that it imports, needs rospy alone.
"""
