"""Perception and control as one module, with the inputs and outputs of the driver file."""

import torch
from torch import Tensor, nn

from anylane.control.history import tame
from anylane.control.learners import make_controller
from anylane.control.settings import ControlSettings
from anylane.driver.eyes import Eyes
from anylane.perception.encoders import LaneEncoder, make_encoder
from anylane.perception.settings import PerceptionSettings
from anylane.worlds.town.columns import STATE
from anylane.worlds.wheeled.columns import LABELS


class Driver(nn.Module):
    def __init__(self, perception: PerceptionSettings, control: ControlSettings) -> None:
        super().__init__()
        self.encoder = make_encoder(perception)
        self.eyes = Eyes(self.encoder, control)
        self.controller = make_controller(control, self.eyes.sight)
        self.output_names = ["action", "next_memory", *["lane"] * isinstance(self.encoder, LaneEncoder)]
        self.has_camera = self.encoder.method.input != "state"
        self.eval()

    def forward(self, observation: Tensor, memory: Tensor, *sensed: Tensor) -> tuple[Tensor, ...]:
        """The action, the next memory, and the estimated offset and angle if there are any."""
        encoder, history = self.encoder, self.controller.history
        seen = encoder(observation[None, encoder.top :] if self.has_camera else observation[None])
        state, senses = sensed[: encoder.takes_state], sensed[encoder.takes_state :]
        tamed = (tame(*each)[None] for each in zip(history.senses, senses, strict=True))
        shown = self.eyes(seen, *(tame("state", each)[None] for each in state))
        outputs, memory = self.controller(memory[None], shown, *tamed)
        lane = [seen[0, :2] * encoder.scales[:2]] if isinstance(encoder, LaneEncoder) else []
        return self.controller.controls.to_action(outputs)[0], memory[0], *lane

    def example_inputs(self) -> dict[str, Tensor]:
        history = self.controller.history
        frame = torch.zeros(*self.encoder.frame_size, 3, dtype=torch.uint8)
        return {
            **({"frame": frame} if self.has_camera else {"state": torch.zeros(LABELS)}),
            "memory": torch.zeros(self.controller.memory_size),
            **({"state": torch.zeros(STATE)} if self.encoder.takes_state else {}),
            **{name: torch.zeros(size) for name, size in history.senses.items()},
        }
