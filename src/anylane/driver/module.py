"""Perception and control as one module, with the inputs and outputs of the driver file."""

import torch
from torch import Tensor, nn

from anylane.control.controller import Controller
from anylane.control.settings import ControlSettings
from anylane.driver.eyes import Eyes
from anylane.perception.encoder import LaneEncoder, make_encoder
from anylane.perception.settings import PerceptionSettings
from anylane.worlds.drive import steering_to_duties


class Driver(nn.Module):
    def __init__(self, perception: PerceptionSettings, control: ControlSettings) -> None:
        super().__init__()
        self.encoder = make_encoder(perception)
        self.eyes = Eyes(self.encoder, control)
        self.controller = Controller(control, self.eyes.sight)
        self.output_names = ["action", "next_memory", *["lane"] * isinstance(self.encoder, LaneEncoder)]
        self.eval()

    def forward(self, frame: Tensor, memory: Tensor, *sensed: Tensor) -> tuple[Tensor, ...]:
        """Duties, the next memory, and the estimated offset and angle if there are any."""
        encoder, history = self.encoder, self.controller.history
        seen = encoder(frame[None, encoder.top :])
        steering, memory = self.controller(
            memory[None], self.eyes(seen), *(history.tame(each)[None] for each in sensed)
        )
        lane = [seen[0, :2] * encoder.scales[:2]] if isinstance(encoder, LaneEncoder) else []
        return torch.cat(steering_to_duties(steering[0])), memory[0], *lane

    def example_inputs(self) -> dict[str, Tensor]:
        history = self.controller.history
        return {
            "frame": torch.zeros(*self.encoder.frame_size, 3, dtype=torch.uint8),
            "memory": torch.zeros(history.memory_size),
            **{name: torch.zeros(size) for name, size in history.senses.items()},
        }
