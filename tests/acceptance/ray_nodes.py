"""Starts two Ray nodes, runs studies on them, and prints what happened as JSON.

Ray contacts outside addresses by default, so this refuses to run where any interface but loopback exists.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

assert [name for _, name in socket.if_nameindex()] == ["lo"]
(Path.home() / "ray_bootstrap_config.yaml").write_text("{}")

import ray  # noqa: E402
from helpers import wait_for  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402

folder = Path(sys.argv[1])
NODE = {"num_cpus": 1, "resources": {"TPU": 0}, "node_ip_address": "127.0.0.1", "object_store_memory": 2**28}


def begin(name):
    """The study's files are on a disk that only this command has, so a node can get them through Ray alone."""
    script = (
        'mount -t tmpfs none "$1/private" && cp -r "$1/files/." "$1/private" && cd "$1/private" && '
        '"$2" -m anylane study "$3.yaml" --ray "$4" --data robot=data --out out; status=$?; '
        'cp -r out "$1/$3"; exit $status'
    )
    command = ["unshare", "-m", "sh", "-c", script, "sh", folder, sys.executable, name, cluster.address]
    return subprocess.Popen(command, stdout=sys.stderr)


def waiting_process(gate):
    """The process that trains, and the Ray worker that started it."""
    sign = Path(f"{gate}.waiting")
    processes = wait_for(lambda: sign.exists() and sign.read_text().split())
    sign.unlink()
    return list(map(int, processes))


cluster = Cluster(initialize_head=True, head_node_args=NODE | {"num_gpus": 0, "include_dashboard": False})
try:
    second = cluster.add_node(**NODE, num_gpus=1)
    cluster.wait_for_nodes()
    (folder / "private").mkdir()
    statuses = {"recipes": begin("recipes").wait()}

    study = begin("functions")
    _, worker = waiting_process(folder / "gate")
    os.kill(worker, signal.SIGKILL)
    _, replacement = waiting_process(folder / "gate")
    cluster.remove_node(second, allow_graceful=False)  # the only one with a GPU, so the one where it waits
    cluster.add_node(**NODE, num_gpus=1)
    waiting_process(folder / "gate")
    (folder / "gate.open").touch()
    statuses["functions"] = study.wait()
    print(json.dumps({"statuses": statuses, "workers": [worker, replacement]}))
finally:
    ray.shutdown()
    cluster.shutdown()
