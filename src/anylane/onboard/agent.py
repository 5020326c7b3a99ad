"""An agent for the AI Driving Olympics. It needs aido-protocols-daffy, which works only on Python 3.8."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import aido_schemas as aido

from .flags import main
from .gate import STOP
from .model import Model
from .pilot import BadFrameError, BadOutputError, Pilot
from .wheels import Encoder, Kinematics


class Agent:
    """The protocol's library finds these methods, and their arguments, by name."""

    def __init__(self, pilot: Pilot) -> None:
        self._pilot = pilot
        self.on_received_episode_start()

    def on_received_seed(self) -> None:
        """A driver draws no random numbers."""

    def on_received_episode_start(self) -> None:
        self._pilot.reset()
        self._encoders, self._duties = (Encoder(), Encoder()), STOP
        self._unused: aido.DB20Observations | None = None

    def on_received_observations(self, data: aido.DB20Observations) -> None:
        self._unused = data

    def on_received_get_commands(self, context: aido.Context, data: aido.GetCommands) -> None:
        if (seen := self._unused) is not None:
            (left, right), self._unused = self._encoders, None
            left.add(data.at_time, seen.odometry.axis_left_rad)
            right.add(data.at_time, seen.odometry.axis_right_rad)
            try:
                self._duties = self._pilot.steer(seen.camera.jpg_data, data.at_time, (left.rate, right.rate))
            except (BadFrameError, BadOutputError):
                self._duties = STOP
        white, red = aido.RGB(1.0, 1.0, 1.0), aido.RGB(1.0, 0.0, 0.0)
        lights = aido.LEDSCommands(center=white, front_left=white, front_right=white, back_left=red, back_right=red)
        context.write("commands", aido.DB20Commands(aido.PWMCommands(*self._duties), lights))


@dataclass(frozen=True)
class AgentOptions:
    speed_scale: float = field(default=0.5, metadata={"help": "Factor on both duties. In a simulator, use 1."})


def serve(options: AgentOptions) -> None:
    """Answer an evaluator on the pipes that AIDONODE_DATA_IN and AIDONODE_DATA_OUT name."""
    pilot = Pilot(Model(Path(__file__).parent.parent), Kinematics(), options.speed_scale)
    aido.wrap_direct(Agent(pilot), aido.protocol_agent_DB20, [])


if __name__ == "__main__":
    main(serve, AgentOptions)
