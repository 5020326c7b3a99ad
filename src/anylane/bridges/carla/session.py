"""A client's hold on a server: synchronous while it lasts, and left as it was found."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import cast

import carla

from anylane.bridges import Server
from anylane.common.errors import UserError
from anylane.common.files import NameOrPath
from anylane.worlds.town.roads.files import as_text, find_opendrive, is_name
from anylane.worlds.town.roads.sources import Town, from_opendrive

ROLE = "anylane"
_MANAGER_PORTS = 6000  # above the server's own, as 8000 is above 2000
_LONGEST_SUBSTEP, _MOST_SUBSTEPS = 0.01, 16


class Session:
    def __init__(self, server: Server, town: NameOrPath, dt: float, has_camera: bool) -> None:
        self.server, self._undo = server, ExitStack()
        try:
            with self.guarded():
                self._open(town, dt, has_camera)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """The library raises nothing narrower than a `RuntimeError`."""
        try:
            yield
        except RuntimeError as error:
            where = f"{self.server.host}:{self.server.port}"
            raise UserError(f"CARLA at {where}: {error}. A training goes on with --resume once it is back") from None

    def at_close(self, undo: Callable[[], object]) -> None:
        """They run in reverse order, and one that fails stops no other."""

        def attempt() -> None:
            with suppress(RuntimeError):
                undo()

        self._undo.callback(attempt)

    def close(self) -> None:
        if hasattr(self, "client"):
            self.client.set_timeout(min(self.server.timeout, 2.0))  # or a lost server would be waited for at each step
        self._undo.close()

    def _open(self, town: NameOrPath, dt: float, has_camera: bool) -> None:
        self.client = carla.Client(self.server.host, self.server.port)
        self.client.set_timeout(self.server.timeout)
        self.world, self.town = self._load(town)
        found, weather = self.world.get_settings(), self.world.get_weather()
        if found.synchronous_mode:  # a new client is told of no actors before a tick
            self.world.tick(self.server.timeout)
        if (
            leftovers := self._own_actors()
        ):  # of a client that was killed, which also left the server waiting for its ticks
            self.client.apply_batch_sync([carla.command.DestroyActor(each) for each in leftovers])
            found.synchronous_mode, found.fixed_delta_seconds, found.no_rendering_mode = False, None, False
        self.at_close(lambda: self.world.apply_settings(found))
        self.at_close(lambda: self.world.set_weather(weather))

        settings = self.world.get_settings()
        settings.synchronous_mode, settings.fixed_delta_seconds, settings.no_rendering_mode = True, dt, not has_camera
        settings.substepping, settings.max_substep_delta_time = True, max(_LONGEST_SUBSTEP, dt / (_MOST_SUBSTEPS - 1))
        settings.max_substeps = min(math.ceil(dt / settings.max_substep_delta_time) + 1, _MOST_SUBSTEPS)
        self.world.apply_settings(settings)
        self.manager = self.client.get_trafficmanager(self.server.port + _MANAGER_PORTS)
        self.at_close(self.manager.shut_down)  # or the process's next session would get it, with this client
        self.manager.set_synchronous_mode(True)
        self.at_close(lambda: self.manager.set_synchronous_mode(False))
        self.at_close(lambda: self.client.apply_batch_sync([carla.command.DestroyActor(each) for each in self.spawned]))
        self.spawned: list[int] = []

    def _load(self, town: NameOrPath) -> tuple[carla.World, Town]:
        """Only if the server has another, since each load leaks its memory. The roads are the server's own."""
        world = self.client.get_world()
        if is_name(town):
            name = str(town).strip()
            if Path(world.get_map().name).name.casefold() != name.casefold():
                world = self.client.load_world(name)
            return world, from_opendrive(Path(world.get_map().name).name, world.get_map().to_opendrive().encode())
        name, content = find_opendrive(town)
        if world.get_map().to_opendrive() != (text := as_text(content)):
            world = self.client.generate_opendrive_world(text)
        return world, from_opendrive(name, content)

    def _own_actors(self) -> list[int]:
        actors = cast(Iterable[carla.Actor], self.world.get_actors())
        return [each.id for each in actors if each.attributes.get("role_name") == ROLE]
