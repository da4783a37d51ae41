PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

# ARGS goes to `shaftwatch up`, as in: make demo ARGS="--port 9000 --mqtt-port 1884"
demo: $(VENV)/.base
	@exec $(BIN)/shaftwatch up --demo $(ARGS)

# The tests start hundreds of processes, which should neither compile nor spin on idle threads.
test: $(VENV)/.dev
	$(BIN)/python -m compileall -q shared services
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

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
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ $(VENV)/.base
