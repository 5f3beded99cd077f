# Each crate's rules are in its own rules.mk, which adds to lint, test, conformance and bench.

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
TOOLS := $(VENV)/.tools-installed
SCENARIOS := $(wildcard python-tests/conformance/*.txt)
FILE ?= $(SCENARIOS)

.PHONY: run test lint conformance bench clean
.DEFAULT_GOAL := run
# Benchmarks need the machine to themselves, and cargo is parallel already.
.NOTPARALLEL:

test: lint

$(TOOLS): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group dev
	touch $@

clean:
	rm -rf target build dist $(VENV)

include dispatcher-core/rules.mk
include dispatcher-ffi/rules.mk
include dispatcher-py/rules.mk
include dispatcher-py/packages.mk
