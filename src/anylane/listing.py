"""What there is to choose from, as tables of text."""

from anylane.runs.built_in import RECIPES
from anylane.studies.file import BUNDLED, read_study
from anylane.worlds import WORLDS
from anylane.worlds.duckie.map_files import installed_maps


def catalogue() -> dict[str, list[dict[str, str]]]:
    """Rows of `recipes`, `studies`, `worlds`, `maps` and `parameters`."""
    return {
        "recipes": [
            {"name": name, "world": recipe.world, "presets": ", ".join(recipe.presets), "summary": recipe.summary}
            for name, recipe in RECIPES.items()
        ],
        "studies": [{"name": name, "question": read_study(path).question} for name, path in BUNDLED.items()],
        "worlds": [{"name": world.name, "id": world.gym_id, "summary": world.summary} for world in WORLDS.values()],
        "maps": [{"name": name} for name in installed_maps()],
        "parameters": [
            {
                "world": world.name,
                "group": parameter.group,
                "name": parameter.name,
                "unit": parameter.unit,
                "nominal": f"{parameter.nominal:.4g}",
                "range": str(parameter.default) + ", if named" * parameter.is_optional,
                "limits": "{:.3g} to {:.3g}".format(*parameter.limits),
                "meaning": parameter.meaning,
            }
            for world in WORLDS.values()
            for parameter in world.parameters
        ],
    }
