PYTHON ?= python3
BIN := .venv/bin

.PHONY: run install test lint

run: install
	@$(BIN)/asrcore download whisper-encoder || true
	$(BIN)/asrcore app

install: .venv/.installed

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/.installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("asrcore needs Python 3.11 or later, as in: make run PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@
