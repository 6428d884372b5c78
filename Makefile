PYTHON ?= $(firstword $(shell command -v python3.14) python3)
CXX ?= c++
VENV := .venv
BIN := $(VENV)/bin
# The folder of public corpora that the benchmarks read; see docs/benchmarks.md.
DATA ?= ../shared/data

.PHONY: install demo test test-service test-gpu check

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14))' 2>/dev/null \
		|| { echo "Tulkki needs Python 3.14. Install it, or name it: make PYTHON=/path/to/python3.14" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip, os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' 2>/dev/null \
		|| { echo "Tulkki needs Python's venv module and headers. On Debian: apt install python3-venv python3-dev" >&2; exit 1; }
	@command -v $(firstword $(CXX)) >/dev/null \
		|| { echo "Tulkki needs a C++ compiler for fastText and fairseq. On Debian: apt install g++" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[cluster,dev]'
	$(BIN)/python -c 'from tulkki.models import fairseq; fairseq.environment()'
	@touch $@

demo: install
	$(BIN)/tulkki demo

# A file of tests on each core: small models gain little from a second thread.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

test-service: install
	$(BIN)/pytest -m service tests/service

test-gpu: install
	$(BIN)/pytest tests/training -k gpu
	@if $(BIN)/python -c 'import sys, torch; sys.exit(not torch.cuda.is_available())'; \
	then $(BIN)/python benchmarks/training.py $(DATA) --stock-minutes 5; \
	else echo "No GPU here: the benchmark is skipped."; fi

check: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
