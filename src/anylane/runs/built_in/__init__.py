"""The recipes that go by a name, and their presets."""

from anylane.runs.built_in import racing, town, wheeled

RECIPES = wheeled.RECIPES | racing.RECIPES | town.RECIPES
