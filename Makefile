BIN := .venv/bin
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && echo $$python && break; done)
# One more than the cores, since some tests wait for a time limit or a lock.
WORKERS ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 1)))
PYTEST := $(BIN)/pytest --numprocesses $(WORKERS) --maxprocesses 8 --dist loadgroup --no-loadscope-reorder

# Without byte code, each process that a test starts would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test test-extra lint setup sandbox

demo: setup sandbox
	$(BIN)/runner demo

quick: setup
	$(PYTEST) tests/rules tests/store/readers tests/store/export

test: setup sandbox
	$(PYTEST) -m "not extra"

test-extra: setup sandbox
	$(PYTEST) -m extra -rs

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/.ready

.venv/.ready: pyproject.toml constraints.txt
	@test -n "$(PYTHON)" || { echo "stepgrid needs Python 3.12 or newer: make PYTHON=/path/to/python" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt --editable . --group dev
	touch $@

# The demo and the tests use bubblewrap, which needs no registry, so root gets it. Anyone else who has no sandbox is
# told the line to run, and goes on without.
sandbox: setup
	@STEPGRID_SANDBOX=$${STEPGRID_SANDBOX:-bubblewrap} $(BIN)/python -m runner.sandbox >/dev/null 2>&1 || { \
		if [ "$$(id -u)" = 0 ]; then \
			if command -v apt-get >/dev/null; then apt-get update -qq && apt-get install -y -qq bubblewrap python3 git openssl; \
			elif command -v dnf >/dev/null; then dnf install -y -q bubblewrap python3 git openssl; fi; \
		fi; \
		$(BIN)/python -m runner.sandbox >/dev/null || echo "Going on with what needs no sandbox." >&2; }
