.PHONY: develop lint-python test-python test-ray conformance-python bench-python run-python
.PHONY: faults soak

# `make develop PROFILE=dev` builds sooner, and runs slower.
PROFILE ?= release
BENCHES ?= $(wildcard dispatcher-py/benches/bench_*.py)
PEERS := $(VENV)/.peers-installed

# Builds the extension, and installs the package into the virtual environment, editable.
develop: $(TOOLS)
	PIP_QUIET=1 VIRTUAL_ENV="$(abspath $(VENV))" $(BIN)/maturin develop --quiet --locked --profile $(PROFILE)

run: run-python
run-python: develop
	$(BIN)/python dispatcher-py/examples/survive_a_kill.py

lint: lint-python
lint-python: $(TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

test: test-python
test-python: develop
	$(BIN)/pytest

# Apart from the rest, since Ray is slow to start and must be kept on loopback.
test: test-ray
test-ray: develop
	$(BIN)/python python-tests/ray_loopback.py -m pytest -m ray

# The journal's long tests at full size: 200 kills, and ten million jobs.
faults: develop
	FAULTS=full $(BIN)/pytest --timeout=1800 --capture=no python-tests/journal

soak: develop
	SOAK_SECONDS=$(or $(SOAK_SECONDS),600) $(BIN)/pytest --capture=no --show-capture=no python-tests/soak

conformance: conformance-python
conformance-python: develop
	SCENARIO_FILES="$(abspath $(FILE))" $(BIN)/pytest python-tests/test_conformance.py

$(PEERS): $(TOOLS)
	$(BIN)/python -m pip install --quiet --group bench
	touch $@

bench: bench-python
bench-python: develop $(PEERS)
	set -e; for bench in $(BENCHES); do $(BIN)/python $$bench; done
