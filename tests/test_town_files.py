"""OpenDRIVE: CARLA's six towns, fetching, and files that are wrong."""

import hashlib
import http.server
import threading

import numpy as np
import pytest
from helpers import overlapping_vehicles
from scipy.spatial import KDTree

import anylane
from anylane.common.errors import UserError
from anylane.runs.resolve import resolve
from anylane.studies import tasks
from anylane.worlds.town.roads import files
from anylane.worlds.town.roads.files import KNOWN
from anylane.worlds.town.roads.sources import load_town
from anylane.worlds.town.world import TownWorld

carla = pytest.importorskip("carla")

ROAD = """<?xml version="1.0"?>
<OpenDRIVE><header revMajor="1" revMinor="4"/>
<road name="Straße" length="200" id="1" junction="-1"><link/>
<planView><geometry s="0" x="0" y="10" hdg="0" length="200"><line/></geometry></planView>
<lanes><laneSection s="0">
<center><lane id="0" type="none"><roadMark sOffset="0" type="solid" color="yellow"/></lane></center>
<right><lane id="-1" type="driving"><width sOffset="0" a="4" b="0" c="0" d="0"/></lane></right>
</laneSection></lanes></road></OpenDRIVE>
"""


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.delenv(files.FOLDER_VARIABLE, raising=False)
    return tmp_path / "cache" / "towns"


@pytest.fixture
def upstream(monkeypatch, empty_cache):
    """Of our own, on loopback."""
    served = {"content": ROAD.encode(), "asked": []}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            served["asked"].append(self.path)
            self.send_response(200 if served["content"] else 404)
            self.end_headers()
            self.wfile.write(served["content"])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        entry = f"http://127.0.0.1:{server.server_port}/maps", hashlib.sha256(served["content"]).hexdigest()
        monkeypatch.setattr(files, "KNOWN", {"Town03": entry})
        yield served
        server.shutdown()


@pytest.mark.parametrize("name", KNOWN)
def test_lane_centres_are_carlas(towns, name):
    waypoints = carla.Map(name, (towns / f"{name}.xodr").read_text()).generate_waypoints(0.06)
    theirs = np.array([(each.x, -each.y, each.z) for each in (w.transform.location for w in waypoints)])
    points = load_town(name).network.points
    ours = np.column_stack([points["x"], points["y"], points["z"]])
    assert KDTree(theirs[:, :2]).query(ours[:, :2])[0].max() < 0.05
    assert KDTree(theirs).query(ours)[0].max() < 0.15
    assert np.mean(KDTree(ours).query(theirs[::5])[0] < 0.3) > 0.995


@pytest.mark.parametrize("name", KNOWN)
def test_traffic_still_flows_after_10000_steps(towns, name):
    world = TownWorld(town=name, episode_steps=10**6)
    world.reset(world.all, np.zeros(1, np.uint64))
    waits, longest, speeds = np.zeros(101), 0, []
    for step in range(10_000):
        world.step(world.all, world.fair_actions())
        speeds.append(world.vehicles["speed"][0, :101].copy())
        waits = np.where(speeds[-1] < 0.5, waits + 1, 0)
        longest = max(longest, waits.max())
        assert step % 100 or overlapping_vehicles(world) == 0
    assert np.mean(speeds[-500:]) > 2
    assert longest < 1200


def test_the_roundabout_task_starts_where_gym_carlas_does(towns):
    world = TownWorld(8, town="town03", task="roundabout", vehicles=0)
    world.reset(world.all, np.arange(8, dtype=np.uint64))
    assert abs(world.cars["x"] - 52.1).max() < 5.3
    assert abs(world.cars["y"] - 4.2).max() < 0.5
    assert np.cos(world.cars["heading"]).max() < -0.99
    for _ in range(300):
        world.step(np.flatnonzero(~world.terminated()), world.fair_actions())
    assert set(world.truth()["ending"]) == {"arrived"}


def test_a_town_is_fetched_once(upstream):
    for _ in range(2):
        assert load_town(" town03").name == "Town03"
    assert upstream["asked"] == ["/maps/Town03.xodr"]


@pytest.mark.parametrize(("content", "words"), [(ROAD.encode() + b" ", "SHA-256"), (b"", "404.*ANYLANE_TOWNS")])
def test_a_wrong_answer_is_refused_and_not_kept(upstream, empty_cache, content, words):
    upstream["content"] = content
    with pytest.raises(UserError, match=words):
        load_town("Town03")
    assert not list(empty_cache.iterdir())


def test_a_named_folder_replaces_the_download(upstream, monkeypatch, tmp_path):
    monkeypatch.setenv(files.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(UserError, match=r"Town03\.xodr: No such file"):
        load_town("Town03")
    (tmp_path / "Town03.xodr").write_bytes(upstream["content"])
    assert (load_town("Town03").name, upstream["asked"]) == ("Town03", [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved_and_found_again_without_its_path(empty_cache, tmp_path, encoding):
    (file := tmp_path / "mý town.xodr").write_text(ROAD, encoding, newline="\r\n")
    town = load_town(file)
    assert town.network.points["y"] == pytest.approx(8)
    assert town.network.lanes["length"] == pytest.approx([200], abs=0.6)
    file.unlink()
    assert town.name.startswith("mý town@")
    assert load_town(town.name).name == town.name


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("tiles: []", "which is XML"),
        ("<svg/>", "a lane for driving"),
        (ROAD.replace("driving", "sidewalk"), "a lane for driving"),
        (ROAD.replace('"200"', '"5"'), "no lane for driving with 11 m"),
        (ROAD.replace('"200"', '"1e9"'), "the limit is 300"),
        (ROAD.replace('length="200" id', 'length="2,5" id'), "length"),
        (ROAD.replace("<line/>", "").replace("geometry", "nothing"), "geometry"),
    ],
)
def test_a_wrong_file_is_named(empty_cache, tmp_path, text, words):
    (file := tmp_path / "wrong.xodr").write_text(text)
    with pytest.raises(UserError, match=f"wrong.xodr: .*{words}"):
        load_town(file)


@pytest.mark.parametrize("is_tiny", [False, True])
def test_a_run_in_a_small_town_finishes(towns, tmp_path, is_tiny):
    (file := tmp_path / "road.xodr").write_text(ROAD)
    place = {"town": file, "randomization": "traffic_density=0.02"} if is_tiny else {"town": towns / "Town02.xodr"}
    run = anylane.train("town-dqn", preset="smoke", episodes=1, out=tmp_path / "run", **place)
    assert ("generated" in run.metrics["randomized"]["maps"]) == is_tiny


def test_stress_fills_a_small_town_and_no_more(towns, tmp_path):
    place = {"world": "town", "map": towns / "Town02.xodr", "out": tmp_path}
    found = anylane.stress(lambda seen: 1, parameters="traffic_density", episodes=1, **place)
    assert max(sweep.holds_at for sweep in found.sweeps) == 1.1


def test_a_car_that_cut_into_the_roundabout_is_not_run_into_as_it_stands(towns):
    world = TownWorld(400, town="Town03", randomization={"random_forks": 1})
    world.reset(world.all, np.arange(400, dtype=np.uint64))
    lanes, ego, still = world.town.network.lanes, world.vehicles[:, 0], np.zeros(400)
    is_round = (lanes["junction"] >= 0) & (lanes["length"] > 90)
    for _ in range(600):
        is_going, has_cut_in = ~world.terminated(), is_round[ego["lane"]] & (ego["along"] > 24)
        world.step(np.flatnonzero(is_going), np.where(has_cut_in[:, None], (-3, 0), world.fair_actions(6)))
        still += is_going & has_cut_in & (world.cars["speed"] == 0)
    assert (still > 30).sum() > 10
    assert not world.terminated()[still > 30].any()


def test_a_study_brings_an_arms_town_to_a_machine_that_has_not_seen_it(empty_cache, tmp_path):
    (file := tmp_path / "road.xodr").write_text(ROAD)
    recipe = resolve("town-dqn", "smoke", {"town": file, "randomization": "traffic_density=0.02"}, None)
    sent = files.cached_file(recipe.town).rename(tmp_path / "sent.xodr")
    tasks.train_stage(tmp_path, "control", recipe.model_dump(), "cpu", {}, town_file=sent)
    assert (tmp_path / "control.safetensors").exists()
