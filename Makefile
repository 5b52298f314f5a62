VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
MISSING = { echo "mmic needs Python $(VERSION). Get it from python.org, or with: uv python install $(VERSION)"; exit 1; }

# On Linux, PyTorch's usual build brings 5 GB of CUDA libraries. Without a GPU the CPU build is tried
# first, unless pip has been set to a mirror.
PREFER_CPU = $(shell [ "$$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null \
	&& ! $(PYTHON) -m pip config list | grep -qE 'index|find-links' && echo yes)
CPU_TORCH = .venv/bin/pip install uv && .venv/bin/uv pip install --python .venv/bin/python \
	--torch-backend cpu --constraint constraints.txt torch

.PHONY: run test lint pins

run: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed
	.venv/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Pin what is installed now. "+cpu" and the like name builds that other machines lack, and
# OpenCV's latest has no wheel for macOS 14.
pins:
	.venv/bin/pip freeze --exclude-editable --exclude uv --exclude opencv-python-headless \
		| sed 's/+.*//' > constraints.txt

.venv/installed: pyproject.toml constraints.txt .python-version
	@$(PYTHON) -V 2>/dev/null | grep -qF " $(VERSION)." || $(MISSING)
	@.venv/bin/python -V 2>/dev/null | grep -qF " $(VERSION)." || $(PYTHON) -m venv --clear .venv
	$(if $(PREFER_CPU),-$(CPU_TORCH))
	.venv/bin/pip install --prefer-binary --constraint constraints.txt --editable ".[dev,ray]"
	echo "export MLFLOW_DISABLE_TELEMETRY=true" >> .venv/bin/activate
	touch $@
