"""The route and the traffic round it, from a bird's-eye frame."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, conv2d, smooth_l1_loss

from anylane.perception.encoders.base import Encoder, Measures
from anylane.perception.examples import Examples
from anylane.perception.layers import ConvNet
from anylane.perception.settings import PerceptionSettings
from anylane.worlds.town import estimate
from anylane.worlds.town.columns import FIRST_POINT, STATE
from anylane.worlds.town.settings import BEHIND, VIEW_RANGE

_READ_SHARE = 0.75  # of the rows; the rest are far behind the car
_LEAST_GREEN, _MOST_BLUE = 150, 110  # of a pixel that a vehicle or a walker half covers
_AXIS_REACH = 2.0  # m; from the back of a vehicle, it takes in more of its sides than of its back
_NOTHING = 1e4  # m², for a pixel without one


class TownEncoder(Encoder):
    """A network finds the route. Vehicles have a colour of their own, so their distances and slants are measured."""

    takes_state = True
    means: Tensor
    scales: Tensor
    places: Tensor
    slopes: Tensor

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        side, self.size = self.frame_size[0], estimate.SIZE
        self._rows = 2 * int(_READ_SHARE * side / 2)
        self.layers = ConvNet(settings, estimate.POINTS, planes=2, size=(self._rows // 2, side // 2))
        metres = (torch.arange(side) + 0.5) * VIEW_RANGE / side
        forward, right = torch.meshgrid(VIEW_RANGE - BEHIND - metres, metres - VIEW_RANGE / 2, indexing="ij")
        self.register_buffer("places", torch.stack([forward, right]).flatten(1), persistent=False)
        scharr = torch.outer(torch.tensor([1.0, 0, -1]), torch.tensor([3.0, 10, 3]) / 16)
        self.register_buffer("slopes", torch.stack([scharr, -scharr.T])[:, None], persistent=False)
        self.register_buffer("means", torch.from_numpy(estimate.MEANS), persistent=False)
        self.register_buffer("scales", torch.from_numpy(estimate.SCALES), persistent=False)

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        route = self._route(crops)
        return torch.cat([route, self._traffic(crops, self.in_metres(route))], dim=1)

    def with_state(self, representations: Tensor, state: Tensor) -> Tensor:
        return torch.cat([representations, (state - self.means[:STATE]) / self.scales[:STATE]], dim=1)

    def in_metres(self, representations: Tensor) -> Tensor:
        """Forward and right of each station."""
        points = representations[:, : estimate.POINTS] * self.scales[FIRST_POINT:] + self.means[FIRST_POINT:]
        return points.unflatten(1, (-1, 2))

    def loss(self, examples: Examples) -> tuple[Tensor, Measures]:
        estimates, truth = self._route(self._inputs(examples)), (examples.labels - self.means) / self.scales
        errors = self.in_metres(estimates.detach()) - self.in_metres(truth[:, FIRST_POINT:])
        near, far = 100 * errors.norm(dim=2).mean(dim=0)[[1, -1]]
        return smooth_l1_loss(estimates, truth[:, FIRST_POINT:], beta=0.03), {
            "near_error_cm": near,
            "far_error_cm": far,
        }

    def _route(self, crops: Tensor) -> Tensor:
        """By where blue stands out, and where a vehicle may hide it. Greys cancel, so the town's looks do not count."""
        red, green, blue = avg_pool2d(crops[:, : self._rows].permute(0, 3, 1, 2).float(), 2).unbind(1)
        planes = torch.stack([(blue - torch.minimum(red, green)).relu(), (red - green).abs()], dim=3)
        return self.layers(planes * (1 / 100))

    def _traffic(self, crops: Tensor, stations: Tensor) -> Tensor:
        is_solid = (crops[..., 1] > _LEAST_GREEN) & (crops[..., 2] < _MOST_BLUE)
        padded = torch.cat([stations[:, :1], stations, stations[:, -1:]], dim=1)
        way = (padded[:, 2:] - padded[:, :-2])[..., None].unbind(2)
        is_right, squares = estimate.from_station(*(self.places - stations[..., None]).unbind(2), *way)
        squares = torch.where(is_solid.flatten(1)[:, None], squares, _NOTHING)
        sides = torch.stack([torch.where(side, squares, _NOTHING) for side in (~is_right, is_right)], dim=2)
        least, nearest = sides.min(dim=3)
        closeness = estimate.closeness(least.sqrt())
        cos, sin = (each.gather(1, nearest.flatten(1)).reshape(nearest.shape) for each in self._axes(crops))
        weight = torch.where(least < _NOTHING, closeness + 1, 0)
        slants = (weight * each for each in estimate.slant(cos, sin, *way))
        return torch.stack([closeness, *slants], dim=1).flatten(1)

    def _axes(self, crops: Tensor) -> tuple[Tensor, ...]:
        """For each pixel, the cosine and sine of twice the angle along which most green edges near it run."""
        red, green, blue = crops.float().unbind(3)
        rising = conv2d((green - torch.maximum(red, blue)).relu()[:, None], self.slopes, padding=1)
        forward, right = rising.unbind(1)
        reach = round(_AXIS_REACH * crops.shape[1] / VIEW_RANGE)
        products = torch.stack([right * right - forward * forward, -2 * forward * right], dim=1)
        axes = avg_pool2d(products, 2 * reach + 1, stride=1, padding=reach).flatten(2)
        axes = axes * estimate.shows_slant(*self.places)
        return (axes / (axes.square().sum(dim=1, keepdim=True) + 1).sqrt()).unbind(1)
