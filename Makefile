PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
MARKS := not slow

.PHONY: demo test test-slow lint

# ARGS goes to `shaftwatch up`, as in: make demo ARGS="--port 9000 --mqtt-port 1884"
demo: $(VENV)/.base
	@exec $(BIN)/shaftwatch up --demo $(ARGS)

# The tests start hundreds of processes, which should neither compile nor spin on idle threads.
test: $(VENV)/.dev
	$(BIN)/python -m compileall -q shared services
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile -m "$(MARKS)" $(ARGS)

test-slow: MARKS := slow
test-slow: test

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	@# On all cores, which pip does not. Some packages hold files for a later Python.
	$(BIN)/python -m compileall -qq -j 0 $(VENV)/lib || true
	@touch $@ $(VENV)/.base
