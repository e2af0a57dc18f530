PYTHON ?= python3
# The optional dependencies of pyproject.toml to install, parted by commas.
EXTRAS ?= dev
# Set TORCH=cpu for PyTorch's builds without CUDA, which are far smaller on Linux.
TORCH ?=
BIN := .venv/bin
INSTALLED := .venv/.installed-$(EXTRAS)

.PHONY: run install test lint

run: install
	@$(BIN)/asrcore download whisper-encoder || true
	$(BIN)/asrcore app

install: $(INSTALLED)

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(INSTALLED): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("asrcore needs Python 3.11 or later, as in: make run PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(if $(TORCH),$(BIN)/pip install torch torchaudio --index-url https://download.pytorch.org/whl/$(TORCH))
	$(BIN)/pip install --editable '.[$(EXTRAS)]'
	touch $@
