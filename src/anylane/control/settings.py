"""What a recipe says about its controller."""

from typing import Literal

from pydantic import Field, PositiveFloat

from anylane.common.errors import UserError
from anylane.common.models import Model
from anylane.randomization.samplers import TARGET_SUCCESS, SamplerName
from anylane.worlds import EPISODE_STEPS, Family
from anylane.worlds.wheeled.estimate import Labels

LearnerName = Literal["ppo", "ppo-discrete", "ppo-recurrent", "a2c", "sac", "td3", "dqn", "pid", "pursuit", "linear"]
ACTOR_CRITICS = ("ppo", "ppo-discrete", "a2c")
"""The learners that can have a privileged critic, and that can learn from pixels."""
SEARCHES = ("pid", "pursuit", "linear")
FEWEST_FOR_SEARCH = 16  # environments
_OF_LANE_REWARD = ("cornering", "centre_width", "mean_offset", "alignment", "smoothness")
_OF_NETWORKS = ("learning_rate", "discount", "width", "batch", "rollout", "staggered")
_OF_DQN = ("warm_up", "return_steps", "target_steps", "double", "svea", "exploring_share")


class ControlSettings(Model):
    """What steers, and how it learns."""

    learner: LearnerName = "ppo"
    """A reinforcement learner for a small network, or a classical controller whose gains are tuned."""
    sensor: Literal["ideal", "simulated", "camera"] = "simulated"
    """It trains on true labels, on those with simulated errors, or on frames through the frozen encoder."""
    history: Literal["filters", "stack", "encoders", "both", "terms"] = "filters"
    """It also sees low-pass filters, older observations, wheel speeds, filters with those, or a PID's terms."""
    actions: int = Field(8, ge=0, le=64)
    """Past steerings that it also sees, with stack or encoders."""
    stack: int = Field(3, ge=2, le=16)
    """Observations in the history stack."""
    repeat: int = Field(1, ge=1, le=16)
    """Frames for which each action is held, in Racing and Town. Steps count actions."""
    labels: Labels | None = None
    """Which labels it steers by. Without it, those of its perception."""
    temperature: float = Field(0, ge=0, le=10)
    """Latents are sampled in training, with this factor on their deviation."""
    style: Literal["tuned", "thesis"] = "tuned"
    """Tuned steers up to 2, pays for survival and schedules the learning rate."""
    privileged: bool = True
    """The critic sees the true state and dynamics."""
    mirrored: bool = False
    """Its network steers in a mirrored lane the other way, so that each step teaches both sides."""
    sampler: SamplerName = "uniform"
    """The randomization's ranges are drawn as they are, or grown from the nominal values as it learns."""
    target_success: float = Field(TARGET_SUCCESS, gt=0, lt=1)
    """The share of episodes that adaptive ranges should let it complete."""
    steps: int = Field(8_500_000, ge=1)
    """Environment steps, rounded up to whole rounds."""
    episode_steps: int = Field(EPISODE_STEPS, ge=2, le=100_000)
    """Of an episode in training."""
    staggered: bool = False
    """First episodes end early, so that every round has all parts of an episode."""
    envs: int = Field(512, ge=1, le=16384)
    """Environments stepped together."""
    rollout: int = Field(32, ge=2, le=2048)
    """Steps of each environment in a round."""
    batch: int = Field(1024, ge=2)
    """Samples for each gradient step."""
    epochs: int = Field(2, ge=1)
    """How often it learns from each step."""
    replay: int = Field(200_000, ge=1000, le=10**7)
    """Steps that SAC, TD3 and DQN keep."""
    warm_up: int = Field(0, ge=0)
    """Steps before DQN learns."""
    return_steps: int = Field(3, ge=1, le=32)
    """Of rewards in DQN's targets."""
    target_steps: int = Field(1024, ge=1)
    """Between the copies of DQN's network that give its targets."""
    double: bool = True
    """DQN's own network chooses the action that the copy values."""
    svea: bool = False
    """DQN also learns from its frames after a random convolution."""
    optimizer: Literal["usual", "soap"] = "usual"
    """The learner's own, or for PPO, A2C and DQN one that gets more out of each step."""
    learning_rate: float = Field(3e-3, gt=0, le=1)
    """At the start."""
    discount: float = Field(0.96, gt=0, lt=1)
    """For each step."""
    gae_lambda: float = Field(0.9, ge=0, le=1)
    """How far advantages follow the rewards that came, rather than the critic."""
    width: int = Field(64, ge=1, le=1024)
    """Of the two hidden layers, and of an LSTM."""
    levels: int = Field(11, ge=2, le=255)
    """Of steering, for a discrete learner."""
    exploration: tuple[PositiveFloat, PositiveFloat] = (0.25, 0.06)
    """Deviation of the steering noise, or DQN's chance of a random action, at the start and at the end."""
    exploring_share: float = Field(0.3, gt=0, le=1)
    """Of the steps, over which DQN's chance falls."""
    off_road: float | None = Field(None, ge=0)
    """With it Racing pays for progress in place of tiles, up to 1 a frame, less up to this at the road's edge."""
    paid_speed: PositiveFloat | None = None
    """In units/s. With it, Racing's tiles pay no more for each second than they do at this speed."""
    failure: float = Field(0, ge=0)
    """Reward lost in a town for a collision or a lane exit, beyond gym-carla's."""
    caution: float = Field(0, ge=0)
    """In a town, the weight of a loss on more pedal than the rules allow, and on steering off the route."""
    cornering: float = Field(0, ge=0)
    """Progress earns this share more for each 1/m of curvature. At 0.08, a turn pays as well as a straight."""
    centring: float = Field(1.9, ge=0)
    """Reward lost for each metre off the lane's centre."""
    centre_width: float = Field(0.04, gt=0)
    """The offset in m at which that has doubled, since it is the rare wide turn that ends an episode."""
    mean_offset: PositiveFloat | None = None
    """In m. With it, centring is only a first guess, and follows what keeps the mean offset in training at this."""
    alignment: float = Field(0.42, ge=0)
    """Reward lost for each radian off the lane's direction."""
    smoothness: float = Field(0.6, ge=0)
    """Reward lost for each squared change of steering."""
    sensor_noise: float = Field(1.0, ge=0, le=10)
    """Factor on the simulated errors of perception."""
    test_episodes: int = Field(0, ge=0, le=4096)
    """Driven without exploration after each round, for the curves."""

    @property
    def is_discrete(self) -> bool:
        return self.learner in ("ppo-discrete", "dqn")

    @property
    def is_advised(self) -> bool:
        return self._takes_advice and self.caution > 0

    @property
    def _takes_advice(self) -> bool:
        return self.learner in ("ppo", "a2c") and self.privileged

    def updates_per_step(self, envs: int) -> int:
        """For SAC and TD3, after a step of all the environments."""
        return max(round(self.epochs * envs / self.batch), 1)

    def unused(self, family: Family) -> dict[str, str]:
        """The settings that nothing reads, each with what it is for."""
        on_policy, is_search = (*ACTOR_CRITICS, "ppo-recurrent"), self.learner in SEARCHES
        uses = {
            "actions": (self.history in ("stack", "encoders"), "the histories stack and encoders"),
            "sensor_noise": (self.sensor == "simulated", "the simulated sensor"),
            "target_success": (self.sampler != "uniform", "an adaptive sampler"),
            "stack": (self.history == "stack", "the history stack"),
            "levels": (self.is_discrete and family == "wheeled", "discrete learners of lane following"),
            "off_road": (family == "racing", "the racing world"),
            "paid_speed": (family == "racing" and self.off_road is None, "the racing world, without off_road"),
            "failure": (family == "town", "the town world"),
            "caution": (family == "town" and self._takes_advice, "the town world, with a privileged ppo or a2c"),
            "centring": (family != "racing", "lane following and the town world"),
            **dict.fromkeys(_OF_LANE_REWARD, (family == "wheeled", "lane following")),
            **dict.fromkeys(_OF_DQN, (self.learner == "dqn", "dqn")),
            "replay": (self.learner in ("sac", "td3", "dqn"), "sac, td3 and dqn"),
            "gae_lambda": (self.learner in on_policy, ", ".join(on_policy)),
            "epochs": (self.learner not in ("a2c", *SEARCHES), "learners that use a step more than once"),
            "exploration": (self.learner not in ("sac", "ppo-discrete", *SEARCHES), "learners whose noise is set"),
            **dict.fromkeys(_OF_NETWORKS, (not is_search, "networks")),
        }
        return {name: purpose for name, (is_used, purpose) in uses.items() if not is_used}

    def check(self) -> None:
        """Refuse what this learner cannot do."""
        if self.privileged and self.learner not in ACTOR_CRITICS:
            raise UserError(f"control.privileged is for {', '.join(ACTOR_CRITICS)}, and not for {self.learner}")
        if self.optimizer == "soap" and self.learner not in (*ACTOR_CRITICS, "dqn"):
            raise UserError(f"the control.optimizer soap is for {', '.join(ACTOR_CRITICS)} and dqn, not {self.learner}")
        if self.learner == "dqn" and self.warm_up >= self.steps:
            raise UserError(f"dqn would learn nothing in {self.steps:,} steps; its control.warm_up is {self.warm_up:,}")
        if self.mirrored and self.learner not in ("ppo", "a2c"):
            raise UserError(f"control.mirrored is for ppo and a2c, and not for {self.learner}")
        if self.learner in ("pid", "pursuit") and self.history != "terms":
            raise UserError(f"{self.learner} needs the control.history terms")
        if self.learner in SEARCHES and self.envs < FEWEST_FOR_SEARCH:
            raise UserError(f"tuning the gains of {self.learner} needs at least {FEWEST_FOR_SEARCH} control.envs")
