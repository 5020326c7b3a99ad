"""The ways of learning to see: ours, those of table 1 of Béres (2021), and the pixels of Bayram (2023)."""

from typing import Literal, NamedTuple

from anylane.worlds import Family

View = Literal["randomized", "canonical", "segmented", "augmented", "state"]
"""A rendering, the canonical one after a random convolution, or no frame at all."""


class Method(NamedTuple):
    loss: Literal["absolute", "squared", "variational", "none"]
    """The first two are errors of labels. With none, the controller learns from the input itself."""
    input: View
    target: View | None = None
    """What an autoencoder draws."""
    invariance: View | None = None
    """Should give the same representation as the input."""
    mixes_real: bool = False
    is_grey: bool = False
    family: Family = "wheeled"
    """Of the worlds that it is for."""

    @property
    def is_supervised(self) -> bool:
        return self.loss in ("absolute", "squared")

    @property
    def gives_labels(self) -> bool:
        return self.is_supervised or self.input == "state"

    @property
    def gives_pixels(self) -> bool:
        return self.loss == "none" and self.input != "state"

    @property
    def views(self) -> list[View]:
        return list(dict.fromkeys(view for view in (self.input, self.target, self.invariance) if view))


METHODS = {
    "duckie": Method("absolute", "randomized"),
    "e2e": Method("none", "canonical"),
    "e2e-rnd": Method("none", "randomized"),
    "sup": Method("squared", "canonical"),
    "sup-rnd": Method("squared", "randomized"),
    "sup-can": Method("squared", "canonical", invariance="randomized"),
    "sup-seg": Method("squared", "segmented", invariance="randomized"),
    "vae": Method("variational", "canonical", "canonical"),
    "vae-rnd": Method("variational", "randomized", "randomized"),
    "vae-can": Method("variational", "canonical", "canonical", "randomized"),
    "vae-seg": Method("variational", "segmented", "canonical", "randomized"),
    "vae-real": Method("variational", "randomized", "randomized", mixes_real=True),
    "dvae-can": Method("variational", "randomized", "canonical"),
    "dvae-seg": Method("variational", "randomized", "segmented"),
    "dvae-aug": Method("variational", "augmented", "canonical"),
    "ideal": Method("none", "state"),
    "racing": Method("absolute", "randomized", family="racing"),
    "grey": Method("none", "randomized", is_grey=True, family="racing"),
    "colour": Method("none", "randomized", family="racing"),
    "town": Method("absolute", "randomized", family="town"),
    "birdeye": Method("none", "randomized", family="town"),
    "birdeye-grey": Method("none", "randomized", is_grey=True, family="town"),
}


def rendering_of(view: View) -> str:
    return "canonical" if view == "augmented" else view
