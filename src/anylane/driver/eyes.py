"""Where perception meets control: a frozen encoder, and the part of its output that a controller steers by."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from anylane.common.compiled import Array
from anylane.control.labels import convert
from anylane.control.settings import ControlSettings
from anylane.control.sight import Sight
from anylane.perception.encoders import Autoencoder, Encoder, LabelEncoder, Pixels
from anylane.perception.examples import as_view
from anylane.perception.methods import rendering_of
from anylane.worlds.duckie.world import DuckieWorld
from anylane.worlds.racing.world import RacingWorld
from anylane.worlds.town.columns import STATE
from anylane.worlds.town.world import TownWorld

_CHUNK = 64  # frames at a time; more fall out of the CPU's cache


class Eyes(nn.Module):
    def __init__(self, encoder: Encoder, settings: ControlSettings) -> None:
        super().__init__()
        self.encoder, self._gain, self.sight = encoder, 1.0, Sight(encoder.size)
        if isinstance(encoder, LabelEncoder):
            self.sight = Sight.of(settings.labels or encoder.settings.labels)
        elif isinstance(encoder, Autoencoder):
            # A unit vector's entries are small, and PPO's initialization expects about 1.
            self._gain = math.sqrt(encoder.size) if settings.style == "tuned" else 1.0
        elif isinstance(encoder, Pixels):
            self.sight = Sight(encoder.size, None, encoder.reader, encoder.method.family, encoder.augment)
        elif encoder.method.is_supervised:
            self.sight = Sight(encoder.size, family=encoder.method.family)
        else:
            self.sight = Sight(encoder.size, reader=encoder.reader)

    def forward(self, representations: Tensor, *state: Tensor) -> Tensor:
        if state:
            return self.encoder.with_state(representations, *state)
        if self.sight.labels:
            return convert(representations, self.encoder.settings.labels, self.sight.labels)
        return representations if self._gain == 1 else self._gain * representations


class CameraSensor:
    """For training a controller through its encoder, on the kind of frame that is the encoder's input."""

    def __init__(self, eyes: Eyes, temperature: float, device: torch.device) -> None:
        self._eyes, self._temperature, self._device = eyes.eval(), temperature, device
        eyes.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.sight = eyes.sight
        self.arrays: Mapping[str, Array] = {}

    @torch.no_grad()
    def __call__(self, world: DuckieWorld | RacingWorld | TownWorld, envs: Array) -> Array:
        encoder, parts, chunk = self._eyes.encoder, [], _CHUNK if self._device.type == "cpu" else len(envs)
        for first in range(0, len(envs), chunk):
            view, part = encoder.method.input, envs[first : first + chunk]
            crops = world.render(part, rendering_of(view), encoder.frame_size, encoder.top)
            state = [torch.as_tensor(world.labels[part, :STATE], device=self._device)] * encoder.takes_state
            parts.append(self._eyes(encoder(as_view(view, crops, self._device), self._temperature), *state))
        return torch.cat(parts).cpu().numpy()
