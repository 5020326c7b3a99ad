"""From a town's file or seed to the arrays that kernels drive on: `sources` gives a `Layout`, and that a `Network`."""
