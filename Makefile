PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint setup

demo: setup
	$(BIN)/reidtools demo

test: lint
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

setup: .venv/installed

.venv/installed: setup.py pyproject.toml $(wildcard requirements/*.txt)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[text,export,faiss,serve,metric-learning,dev]'
	touch $@
