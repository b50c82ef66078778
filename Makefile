PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

# The type checker runs beside the tests.
MAKEFLAGS += --jobs=2
# Modules are compiled on first use, which is quicker than compiling all, if the result may be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest lint setup

demo: setup
	$(BIN)/reidtools demo

test: lint pytest

pytest: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

setup: .venv/installed

.venv/installed: setup.py pyproject.toml $(wildcard requirements/*.txt)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --editable '.[text,export,faiss,serve,metric-learning,dev]'
	touch $@
