"""A trained driver at work. For each family, `film` gives a video, and `samples` scenes like those of training with
the estimate drawn on each."""

from anylane.reports.films import racing, town, wheeled

FILMS = {"wheeled": wheeled, "racing": racing, "town": town}
