"""What turns a frame into the numbers that a controller steers by: one class for each kind of loss."""

from anylane.perception.encoders.autoencoder import Autoencoder
from anylane.perception.encoders.base import Encoder, Measures
from anylane.perception.encoders.lane import LabelEncoder, LaneEncoder
from anylane.perception.encoders.pixels import Pixels, RacePixels, TownPixels
from anylane.perception.encoders.town import TownEncoder
from anylane.perception.encoders.track import TrackEncoder
from anylane.perception.methods import METHODS
from anylane.perception.settings import PerceptionSettings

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


def make_encoder(settings: PerceptionSettings) -> Encoder:
    method = METHODS[settings.method]
    if method.family == "racing":
        return (TrackEncoder if method.is_supervised else RacePixels)(settings)
    if method.family == "town":
        return (TownEncoder if method.is_supervised else TownPixels)(settings)
    if method.gives_labels:
        return (LaneEncoder if method.is_supervised else LabelEncoder)(settings)
    return (Autoencoder if method.target else Encoder)(settings)
