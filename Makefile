# Every target sets up what it needs in .venv. Examples:
#   make train ARGS="--seed 1"
#   make train PYTHON=python3.12 TORCH_INDEX=<the address of a torch wheel index, such as its CPU one>
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: train test lint acceptance bench bench-networks official box2d carla cuda docs

train: $(VENV)/.core
	$(BIN)/anylane train $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

acceptance: $(VENV)/.dev $(VENV)/.official $(VENV)/.box2d $(VENV)/.cuda $(VENV)/.ray $(VENV)/.browser $(VENV)/.outside
	$(BIN)/pytest -m acceptance $(ARGS)

bench: $(VENV)/.official $(VENV)/.box2d $(VENV)/.carla $(VENV)/.peers
	$(BIN)/python benchmarks/speed.py $(ARGS)

bench-networks: $(VENV)/.core
	$(BIN)/python benchmarks/networks.py

official: $(VENV)/.official

box2d: $(VENV)/.box2d

carla: $(VENV)/.carla

cuda: $(VENV)/.cuda

docs: $(VENV)/.core
	$(BIN)/python docs/make_generated.py

$(VENV)/.core: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "anylane needs Python 3.11 or later; name one with PYTHON=")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV); this takes a few minutes the first time."
	$(INSTALL) $(if $(TORCH_INDEX),--no-deps --index-url $(TORCH_INDEX)) torch==2.13.0
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev $(VENV)/.official $(VENV)/.box2d $(VENV)/.carla $(VENV)/.cuda $(VENV)/.peers $(VENV)/.ray $(VENV)/.browser: $(VENV)/.%: $(VENV)/.core
	$(INSTALL) --editable '.[$*]'
	touch $@

# For `acceptance`: the robot's ONNX Runtime, in an environment of its own
$(VENV)/.outside: $(VENV)/.core
	$(PYTHON) -m venv $(VENV)/outside/robot
	$(VENV)/outside/robot/bin/pip install --quiet onnxruntime==1.19.2
	touch $@
