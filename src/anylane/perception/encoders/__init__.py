"""What turns a frame into the numbers that a controller steers by: one class for each kind of loss."""

from anylane.perception.encoders.autoencoder import Autoencoder
from anylane.perception.encoders.base import Encoder, Measures
from anylane.perception.encoders.lane import LabelEncoder, LaneEncoder
from anylane.perception.encoders.pixels import CameraPixels, Pixels, RacePixels, TownPixels
from anylane.perception.encoders.town import TownEncoder
from anylane.perception.encoders.track import TrackEncoder
from anylane.perception.methods import METHODS
from anylane.perception.settings import PerceptionSettings
from anylane.worlds import Family

__all__ = [
    "Autoencoder",
    "Encoder",
    "LabelEncoder",
    "LaneEncoder",
    "Measures",
    "Pixels",
    "TownEncoder",
    "TrackEncoder",
    "make_encoder",
]

_BY_LOSS: dict[Family, dict[str, type[Encoder]]] = {
    "wheeled": {"absolute": LaneEncoder, "squared": LaneEncoder, "variational": Autoencoder, "none": CameraPixels},
    "racing": {"absolute": TrackEncoder, "none": RacePixels},
    "town": {"absolute": TownEncoder, "none": TownPixels},
}


def make_encoder(settings: PerceptionSettings) -> Encoder:
    method = METHODS[settings.method]
    return (LabelEncoder if method.input == "state" else _BY_LOSS[method.family][method.loss])(settings)
