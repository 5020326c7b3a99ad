"""The track ahead and the instruments, from a frame of the Racing world."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, smooth_l1_loss

from anylane.perception.encoders.base import Encoder, Measures
from anylane.perception.examples import Examples
from anylane.perception.layers import ConvNet
from anylane.perception.settings import PerceptionSettings
from anylane.worlds.racing.estimate import COLUMNS, GAUGES_LEFT, MEANS, ON_GROUND, SCALES, STRIP_TOP

_MOST_CONTRAST = 3.0  # in mean deviations; kerbs and the car would drown a faint road
_LEVEL_ERROR = 1.5  # levels by which a pixel of the instruments may be off


def contrast(ground: Tensor) -> Tensor:
    """Each pixel against its frame's mean, whatever the colours and however alike they are."""
    # Row by row, which is several times faster than reducing or broadcasting over interleaved channels
    centred = ground - ground.mean(dim=1, keepdim=True).mean(dim=2, keepdim=True).repeat(1, 1, ground.shape[2], 1)
    deviation = centred.abs().flatten(1).mean(dim=1).view(-1, 1, 1, 1)
    return (centred / (deviation + 0.5)).clamp(-_MOST_CONTRAST, _MOST_CONTRAST)


class TrackEncoder(Encoder):
    """A network reads the ground. The instruments are bars, so least squares finds how to read them."""

    gauges: Tensor
    means: Tensor
    scales: Tensor

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__(settings)
        side, self.size = self.frame_size[0], len(COLUMNS)
        self._rows, self._strip = int(STRIP_TOP * side), (math.ceil(STRIP_TOP * side), int(GAUGES_LEFT * side))
        self.layers: nn.Module = ConvNet(settings, ON_GROUND, size=(self._rows, side))
        pixels = 3 * (side - self._strip[0]) * (side - self._strip[1])
        self.register_buffer("gauges", torch.zeros(pixels + 1, self.size - ON_GROUND))
        self.register_buffer("means", torch.from_numpy(MEANS[COLUMNS]), persistent=False)
        self.register_buffer("scales", torch.from_numpy(SCALES[COLUMNS]), persistent=False)

    def forward(self, crops: Tensor, temperature: float = 0) -> Tensor:
        ground = self.layers(contrast(crops[:, : self._rows].float()))
        with torch.autocast("cpu", enabled=False):
            return torch.cat([ground, self._instruments(crops) @ self.gauges], dim=1)

    def calibrate(self, examples: Iterable[Examples]) -> None:
        rows = torch.cat(
            [torch.cat([self._instruments(self._inputs(e)), self._truth(e)[:, ON_GROUND:]], dim=1) for e in examples]
        ).double()
        products, size = rows.T @ rows / len(rows), len(self.gauges)
        ridge = pad(products.new_full((size - 1,), _LEVEL_ERROR**2), (0, 1)).diag()
        self.gauges.copy_(torch.linalg.solve(products[:size, :size] + ridge, products[:size, size:]))

    def loss(self, examples: Examples) -> tuple[Tensor, Measures]:
        estimates, truth = self(self._inputs(examples)), self._truth(examples)
        errors = (estimates.detach() - truth).abs().mean(dim=0) * self.scales
        measures = {"offset_error": errors[0], "angle_error_deg": errors[1].rad2deg()}
        measures |= {"lookahead_error": errors[2:ON_GROUND].mean(), "speed_error": errors[ON_GROUND]}
        return smooth_l1_loss(estimates[:, :ON_GROUND], truth[:, :ON_GROUND], beta=0.03), measures

    def _instruments(self, crops: Tensor) -> Tensor:
        """Their pixels, and a 1."""
        return pad(crops[:, self._strip[0] :, self._strip[1] :].flatten(1).float(), (0, 1), value=1)

    def _truth(self, examples: Examples) -> Tensor:
        return (examples.labels[:, COLUMNS.tolist()] - self.means) / self.scales
