PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick soak lint bench docs dist

demo: .venv/installed
	$(BIN)/asnutil demo

test: .venv/developer
	$(BIN)/pytest -q -n auto -rs

quick: .venv/developer
	$(BIN)/pytest -q -n auto -x --quick

# HISTORIES of the simulation, from the seed FIRST on.
soak: .venv/installed
	$(BIN)/python -m tests.simulation --count $(or $(HISTORIES),5000) --first $(or $(FIRST),0)

lint: .venv/developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# In an environment of its own, so that what is timed is an installed wheel.
bench:
	$(PYTHON) -m venv build/bench
	build/bench/bin/pip install -q -r bench/requirements.txt .
	set -e; for name in $(or $(ONLY),migrate programs estate clp operate events switch engines collisions compare load); do \
	  build/bench/bin/python bench/$$name.py; done

docs: .venv/installed
	$(BIN)/python tools/reference.py
	$(BIN)/python tools/samples.py

dist: .venv/developer
	$(BIN)/python tools/dist.py

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/developer: .venv/installed
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
