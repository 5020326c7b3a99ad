"""What can vary on a server, beyond the Town world's parameters. Nominal values are those of CARLA's ClearNoon."""

from anylane.randomization.distributions import Distribution, uniform
from anylane.randomization.parameters import Parameter
from anylane.worlds.town import parameters


def _weather(
    name: str, unit: str, nominal: float, drawn: Distribution, limits: tuple[float, float] = (0, 100)
) -> Parameter:
    return Parameter("visual", name, unit, nominal, drawn, limits, "As in CARLA. Only the camera sees it")


WEATHER = (
    _weather("cloudiness", "%", 5, uniform(0, 100)),
    _weather("precipitation", "%", 0, uniform(0, 100, chance=0.4)),
    _weather("precipitation_deposits", "%", 0, uniform(0, 100, chance=0.4)),
    _weather("wetness", "%", 0, uniform(0, 100, chance=0.4)),
    _weather("wind_intensity", "%", 10, uniform(0, 100)),
    _weather("fog_density", "%", 2, uniform(0, 50, chance=0.3)),
    _weather("sun_azimuth_angle", "°", -1, uniform(0, 360), (-1, 360)),
    _weather("sun_altitude_angle", "°", 45, uniform(-10, 90), (-90, 90)),
)
UNVARIED_WEATHER = {
    "fog_distance": 0.75,
    "fog_falloff": 0.1,
    "scattering_intensity": 1.0,
    "mie_scattering_scale": 0.03,
    "rayleigh_scattering_scale": 0.0331,
}
PARAMETERS = WEATHER + parameters.PARAMETERS
