"""`anylane.evaluate`: the same seeded episodes for every driver."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

from anylane.bridges import Simulator
from anylane.common.errors import check_range, check_seed
from anylane.common.files import NameOrPath
from anylane.common.progress import progress_bars
from anylane.evaluation.courses import held_out_keys, make_course
from anylane.evaluation.metrics import Metrics
from anylane.evaluation.policies import Driving, make_policy
from anylane.evaluation.rollout import Trajectory, drive
from anylane.randomization.settings import Layers


@dataclass(frozen=True)
class Evaluation:
    world: str
    on: str
    randomization: str
    seed: int
    summary: Metrics
    endings: dict[str, int]
    """How many episodes ended in each way."""
    maps: dict[str, Metrics]
    episodes: list[dict[str, Any]]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(
    driver: Driving,
    *,
    world: str | None = None,
    on: Simulator = "own",
    map: NameOrPath | Sequence[NameOrPath] | None = None,
    town_seed: int | None = None,
    randomization: Layers = "none",
    episodes: int = 48,
    seed: int = 0,
    observation: str = "randomized",
    size: tuple[int, int] | None = None,
    server: Mapping[str, Any] | None = None,
    batch: int = 16,
    progress: bool = False,
) -> Evaluation:
    """Score a run, a driver file or a function from an observation to an action.

    A file drives in its own world unless told otherwise; one that takes the state gets it from an ideal sensor.
    Episodes are dealt to the maps in turn. Without a map, our world uses generated towns that no training has seen,
    and the official simulator the four maps of Béres (2021). `town_seed`, `observation` and `size` are as for the
    environment. `server` has the host, port and timeout of CARLA's. `batch` changes the speed and nothing else.
    """
    check_range("episodes", episodes, 1, 10**6)
    check_seed(seed)
    check_range("batch", batch, 1, 4096)
    policy, keys = make_policy(driver, world), held_out_keys(seed, episodes)
    where: dict[str, Any] = {"world": world, "on": on, "map": map, "town_seed": town_seed, "server": server}
    course = make_course(policy.file, randomization=randomization, observation=observation, size=size, **where)
    course.check_episodes(episodes)
    usual_size = course.usual_size(policy.file is not None)

    done: list[Trajectory] = []
    maps = course.by_map()
    with progress_bars(progress) as bars:
        bar = bars.add_task("Evaluating", total=episodes)
        for index, part in enumerate(maps.values()):
            numbers = range(index, episodes, len(maps))
            with closing(part.open(min(batch, policy.most_envs, len(numbers)), usual_size)) as opened:
                for trajectory in drive(opened, policy, keys[numbers]):
                    trajectory.number = numbers[trajectory.number]
                    done.append(trajectory)
                    bars.advance(bar)

    done.sort(key=lambda trajectory: trajectory.number)
    names = list(maps)
    return Evaluation(
        world=course.world,
        on="official" if course.is_official else "own",
        randomization=str(course.ranges),
        seed=int(seed),
        summary=course.measure(done),
        endings=dict(Counter(trajectory.ending for trajectory in done).most_common()),
        maps={name: course.measure(done[index :: len(maps)]) for index, name in enumerate(names)},
        episodes=[
            {"map": names[each.number % len(maps)], "ending": each.ending, **course.measure([each])} for each in done
        ],
    )
