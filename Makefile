# Every target sets up what it needs in .venv. Examples:
#   make train ARGS="--seed 1"
#   make train TORCH_INDEX=<the address of a torch wheel index, such as its CPU one>
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
SYSTEM_PACKAGES ?= /usr/lib/python3/dist-packages
BIN := $(VENV)/bin
PINNED := --quiet --constraint constraints.txt
INSTALL := $(BIN)/python -m pip install $(PINNED)
# CARLA's client library is built for Python 3.12 and no later, so it has an environment inside ours.
CARLA := $(VENV)/carla
CARLA_TESTS := tests/test_carla.py tests/test_town_files.py tests/acceptance/test_carla_stubs.py

.PHONY: train test lint acceptance faults bench bench-networks official box2d carla cuda ray ros docs

train: $(VENV)/.core
	$(BIN)/anylane train $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

acceptance: $(VENV)/.dev $(VENV)/.official $(VENV)/.box2d $(VENV)/.cuda $(VENV)/.ray $(VENV)/.browser $(VENV)/.outside carla
	-$(MAKE) --no-print-directory ros
	$(BIN)/pytest -m acceptance --numprocesses 2 --dist loadfile $(ARGS)
	$(MAKE) --no-print-directory VENV=$(CARLA) $(CARLA)/.dev
	$(CARLA)/bin/pytest -m '' --numprocesses 2 $(CARLA_TESTS)

faults: $(VENV)/.dev
	$(BIN)/pytest -m faults $(ARGS)

bench: $(VENV)/.official $(VENV)/.box2d $(VENV)/.peers carla
	$(BIN)/python benchmarks/speed.py $(ARGS)

bench-networks: $(VENV)/.core
	$(BIN)/python benchmarks/networks.py

official: $(VENV)/.official

box2d: $(VENV)/.box2d

carla: $(VENV)/.core
	test -x $(CARLA)/bin/pip || python3.12 -m venv $(CARLA) || \
	  micromamba create --quiet --yes --prefix $(abspath $(CARLA)) --channel conda-forge python=3.12 pip
	$(MAKE) --no-print-directory VENV=$(CARLA) $(CARLA)/.carla

cuda: $(VENV)/.cuda

ray: $(VENV)/.ray

# ROS 1 is the system's. Only its own packages, and what they need, are linked in, so that nothing else leaks.
ROS_PACKAGES := catkin catkin_pkg Cryptodome defusedxml genmsg genpy gnupg.py rosbag roscpp rosgraph rosgraph_msgs roslib roslz4 rospkg rospy std_msgs
ros: $(VENV)/.core
	@test -d $(SYSTEM_PACKAGES)/rosbag || { echo "ROS 1 is missing: sudo apt-get install python3-rosmaster python3-rospy python3-rosbag python3-rostopic"; exit 1; }
	mkdir -p $(VENV)/ros
	for each in $(ROS_PACKAGES); do ln -sfn $(SYSTEM_PACKAGES)/$$each $(VENV)/ros/$$each; done
	$(BIN)/python -c 'import pathlib, site, sys; pathlib.Path(site.getsitepackages()[0], "ros.pth").write_text(sys.prefix + "/ros")'

docs: $(VENV)/.core
	$(BIN)/python docs/make_generated.py

$(VENV)/.core: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV); this takes a few minutes the first time."
	$(INSTALL) $(if $(TORCH_INDEX),--no-deps --index-url $(TORCH_INDEX)) torch==2.13.0
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev $(VENV)/.official $(VENV)/.box2d $(VENV)/.carla $(VENV)/.cuda $(VENV)/.peers $(VENV)/.ray $(VENV)/.browser: $(VENV)/.%: $(VENV)/.core
	$(BIN)/python -m anylane.extras $* $(PINNED)
	touch $@

# For `acceptance`: the robot's Python 3.8 and libraries, from conda-forge. Without micromamba, the tests that need it skip.
$(VENV)/.outside: $(VENV)/.core src/anylane/robot/exported/requirements.txt
	if command -v micromamba; then \
	  rm -rf $(VENV)/outside/robot && micromamba create --quiet --yes --prefix $(abspath $(VENV))/outside/robot --channel conda-forge python=3.8 pip && \
	  $(VENV)/outside/robot/bin/pip install --quiet -r $(word 2,$^) pyyaml aido-protocols-daffy==6.1.1 && touch $@; \
	fi
