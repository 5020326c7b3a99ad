"""What every layer needs: errors, files and the Numba decorators."""
