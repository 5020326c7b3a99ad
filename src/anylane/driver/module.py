"""Perception and control as one module, with the inputs and outputs of the driver file."""

import torch
from torch import Tensor, nn

from anylane.control.controller import Controller, History
from anylane.perception.encoder import Encoder
from anylane.worlds.drive import steering_to_duties
from anylane.worlds.duckie import estimate

_DT_LIMITS = (0.005, 0.2)  # s; a caller's hiccup must not take the controller far from what it trained on
_USUAL_DT = 1 / 30


class Driver(nn.Module):
    scales: Tensor

    def __init__(self, encoder: Encoder, controller: Controller) -> None:
        super().__init__()
        self.encoder, self.controller = encoder, controller
        self.register_buffer("scales", torch.from_numpy(estimate.SCALES[:2]), persistent=False)
        self.eval()

    def forward(self, frame: Tensor, memory: Tensor, dt: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Duties, the next memory, and the estimated offset and angle."""
        lane = self.encoder(frame[None, self.encoder.top :])
        dt = torch.where(dt > 0, dt.clamp(*_DT_LIMITS), _USUAL_DT)  # a NaN would stay in the memory for good
        steering, memory = self.controller(memory[None], lane, dt[None])
        return torch.cat(steering_to_duties(steering[0])), memory[0], lane[0, :2] * self.scales

    def example_inputs(self) -> dict[str, Tensor]:
        return {
            "frame": torch.zeros(*self.encoder.frame_size, 3, dtype=torch.uint8),
            "memory": torch.zeros(History.memory_size),
            "dt": torch.zeros(1),
        }
