"""The Racing world: a car on a random circuit, seen from above, as in Gymnasium's CarRacing-v3.

Lengths are in its units. x is east and y north. A heading of 0 is north, and it grows turning left.
"""
