.PHONY: wheels test-packages test-pythons

# The CPython versions to build wheels for. They need not be installed.
WHEEL_PYTHONS ?= 3.11 3.12 3.13 3.14 3.14t 3.15 3.15t
# The interpreters that `test-pythons` tries the wheels on.
PYTHONS ?= $(PYTHON)
WHEEL_TOOLS := $(VENV)/.wheel-tools-installed

$(WHEEL_TOOLS): $(TOOLS)
	$(BIN)/python -m pip install --quiet --group wheels
	touch $@

wheels: $(WHEEL_TOOLS)
	rm -rf dist
	$(BIN)/maturin sdist --out dist
	PATH="$(BIN):$$PATH" maturin build --locked --release --strip --zig --compatibility manylinux2014 \
		--out dist $(addprefix --interpreter python,$(WHEEL_PYTHONS))

# These two take what `make wheels` left in dist/.
test-packages: $(TOOLS)
	cargo package --locked -p dispatcher-core
	$(BIN)/pytest --noconftest -m packages python-tests/packages

test-pythons:
	set -e; for python in $(PYTHONS); do \
		$$python -m venv --clear build/python; \
		build/python/bin/pip install --quiet "pip>=25.1"; \
		build/python/bin/pip install --quiet --group test cloudpickle tqdm; \
		build/python/bin/pip install --quiet --no-index --find-links dist --only-binary :all: job-dispatcher; \
		build/python/bin/pytest; \
	done
