"""What every world is: a batch of episodes, held in arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from anylane.common.capacity import check_fits
from anylane.common.compiled import Array
from anylane.common.devices import open_gpu
from anylane.common.errors import check_range, match_name
from anylane.common.threads import share
from anylane.randomization.parameters import Parameter
from anylane.randomization.samplers import TARGET_SUCCESS, make_sampler
from anylane.randomization.settings import Layers, Randomization
from anylane.worlds import EPISODE_STEPS
from anylane.worlds.spaces import Observations, checked_size

if TYPE_CHECKING:
    from anylane.common.gpu import Gpu

MAX_ENVS = 2**16


class World(ABC):
    """Methods take `envs`, the indices to act on, and leave the other environments alone.

    An episode is fully decided by its key and its actions, whichever environment of whichever batch it runs in.
    An adaptive sampler is the exception: it also remembers how the episodes before went.
    """

    parameters: ClassVar[tuple[Parameter, ...]]
    rate: ClassVar[int]
    """Nominal steps per second."""
    usual_steps: ClassVar[int] = EPISODE_STEPS
    time_out: ClassVar[str] = "completed"
    """What the end of an episode by its time limit is called."""
    action_words: ClassVar[str]
    """What a driver file must give."""
    renderings: ClassVar[tuple[str, ...]]
    is_in_arrays: ClassVar[bool] = True
    """Whether `arrays` holds all of its state."""
    more_options: ClassVar[tuple[str, ...]] = ()
    """Those that its signature does not name."""
    steps_worth_a_thread: ClassVar[int] = 256
    """Fewer environments step in less time than it takes to wake one."""
    threads = 1
    """How many share the stepping and drawing. It changes no result."""
    size: tuple[int, int]
    """Of its frames."""
    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    gpu: "Gpu | None" = None
    """With one, a camera's frames are torch's tensors on it."""
    _steps_on_gpu = False

    def __init__(self, num_envs: int, randomization: Layers, episode_steps: int) -> None:
        check_range("num_envs", num_envs, 1, MAX_ENVS)
        check_range("the episode length", episode_steps, 1, 2**62)
        self.num_envs, self.episode_steps = num_envs, episode_steps
        self.all = np.arange(num_envs)
        self.keys = np.zeros(num_envs, np.uint64)
        self.steps = np.zeros(num_envs, np.int64)
        self.randomize(randomization)

    def randomize(
        self, randomization: Layers, sampler: str = "uniform", target_success: float = TARGET_SUCCESS
    ) -> None:
        """Take other ranges. Every environment then needs a reset."""
        self.randomization = Randomization(self.parameters).overlay(randomization)
        self.randomization.check_effect()
        self.sampler = make_sampler(sampler, self.randomization, self.num_envs, target_success)
        self.steps[:] = 0
        self._unbegun = set(range(self.num_envs))

    def check_observations_fit(self) -> None:
        """Two batches of them, since a caller holds one while the next is drawn."""
        space = self.observation_space
        parts = space.values() if isinstance(space, spaces.Dict) else [space]
        size = sum(each.low.nbytes for each in parts if isinstance(each, spaces.Box))
        check_fits(2 * self.num_envs * size, f"a batch of {self.num_envs:,} frames", "lower their number or their size")

    def use_gpu(self, for_steps: bool) -> None:
        """For drawing. Stepping gains from it only in batches of thousands. Episodes always begin on the CPU."""
        self.gpu, self._steps_on_gpu = open_gpu(self.arrays().values() if for_steps else ()), for_steps

    def reset(self, envs: Array, keys: Array) -> None:
        """Begin the episodes with these keys, one for each of `envs`."""
        if self.sampler.adapts:
            # One that was abandoned tells nothing. A single environment's time limit is a wrapper, out of sight here.
            lasted = self.steps >= min(self.episode_steps, self.usual_steps)
            ended = envs[(self.terminated() & (self.steps > 0) | lasted)[envs]]
            self.sampler.report(ended, self.succeeded()[ended])
        self.keys[envs], self.steps[envs] = keys, 0
        self.sampler.draw_episode(envs, self.keys)
        self._begin(envs)
        if self._unbegun:
            self._unbegun.difference_update(envs.tolist())

    def require_reset(self) -> None:
        """Kernels check no bounds, so they must never see an environment without an episode."""
        if self._unbegun:
            raise ResetNeeded("call reset() first")

    def step(self, envs: Array, actions: object) -> tuple[Array, Array, Array]:
        """Reward, terminated and truncated. They and `actions` have a row for every environment of the batch."""
        self.require_reset()
        checked = self._checked(actions)
        self.steps[envs] += 1
        reward, terminated = self._advance(envs, checked), self.terminated()
        return reward, terminated, ~terminated & (self.steps >= self.episode_steps)

    def arrays(self) -> dict[str, Array]:
        """Every array that changes as the world runs. Restoring their contents restores the world."""
        return {"keys": self.keys, "steps": self.steps} | self.sampler.arrays()

    @abstractmethod
    def observe(self, envs: Array) -> Observations:
        """New arrays, with a row for each of `envs`."""

    def render(self, envs: Array, rendering: str, size: tuple[int, int] | None = None, top: int = 0) -> Array:
        """Pictures in one of `renderings`, with a row for each of `envs`. `top` leaves out that many rows."""
        self.require_reset()
        size = self.size if size is None else checked_size(size)
        check_range("top", top, 0, size[0] - 1)
        rendering = match_name(rendering, self.renderings, "rendering")
        return self._draw_below(np.atleast_1d(self.all[envs]), rendering, size, top)

    @abstractmethod
    def terminated(self) -> Array:
        """Whether each environment's episode has come to an end of its own."""

    def succeeded(self) -> Array:
        """For an episode that is over."""
        return ~self.terminated()

    def completion(self) -> Array:
        """The share of its episode that each environment has got through."""
        return (self.steps - self.terminated()) / self.episode_steps

    @abstractmethod
    def fair_actions(self) -> Array:
        """Of a simple driver that knows the truth."""

    @abstractmethod
    def truth(self) -> Mapping[str, Array]:
        """A copy of the true state, by name, with a row for every environment."""

    def _run(self, kernel: Callable[..., None], envs: Array, *arguments: Any) -> None:
        """A kernel that changes only the rows of `arrays` that belong to `envs`."""
        if self.gpu and self._steps_on_gpu:
            self.gpu.step(kernel, envs, *arguments)
        else:
            self._share(self.steps_worth_a_thread, kernel, envs, *arguments)

    def _share(self, least: int, kernel: Callable[..., None], envs: Array, *arguments: Any) -> None:
        """The same on the CPU, with at least `least` environments for each thread."""
        share(lambda _, part: kernel(envs[part], *arguments), len(envs), self.threads, least)

    @abstractmethod
    def _checked(self, actions: object) -> Array:
        """As `_advance` takes them."""

    @abstractmethod
    def _begin(self, envs: Array) -> None: ...

    @abstractmethod
    def _advance(self, envs: Array, actions: Array) -> Array:
        """Returns the rewards."""

    @abstractmethod
    def _draw(self, envs: Array, rendering: str, size: tuple[int, int]) -> Array: ...

    def _draw_below(self, envs: Array, rendering: str, size: tuple[int, int], top: int) -> Array:
        """For a world that can skip the first rows to override."""
        return self._draw(envs, rendering, size)[:, top:]

    def close(self) -> None:  # noqa: B027 (only bridges hold anything to release)
        pass


def named_labels(labels: Array, names: Sequence[str]) -> dict[str, Array]:
    """A copy of the first columns by these names, and of the rest as look-ahead points."""
    labels = labels.copy()
    return dict(zip(names, labels.T, strict=False), lookahead=labels[:, len(names) :].reshape(len(labels), -1, 2))
