BIN := .venv/bin
READY := .venv/installed
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.12 --no-annotate \
	--custom-compile-command "make lock" pyproject.toml --group dev --output-file requirements.txt

# Trust the system's certificates, so that uv works behind a campus proxy.
export UV_SYSTEM_CERTS ?= 1
# The matrices are small, and the work is spread over processes.
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: handouts test lab help setup pdf solutions sync refresh lint audit unit nbval \
	lock upgrade seeds calibrate hard-data benchmark
.NOTPARALLEL:

handouts: $(READY) ## Set up, run the notebooks and write handouts/*.html (the default)
	$(BIN)/chapter17 handouts .

test: lint audit unit nbval ## Set up and run lint, types, the audit, unit tests and nbval

lab: $(READY) ## Open the notebooks in JupyterLab
	$(BIN)/chapter17 lab .

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' Makefile

setup: $(READY) ## Only create .venv

pdf: $(READY) ## Print the handouts to PDF with Chromium (NO_CODE=1 leaves the code out)
	$(BIN)/chapter17 handouts . --pdf $(if $(NO_CODE),--no-code)

solutions: $(READY) ## Write the solutions' handout, apart from the students'
	$(BIN)/chapter17 handouts . --solutions

sync: $(READY) ## Carry edits across each .py and .ipynb pair
	$(BIN)/chapter17 sync .

refresh: $(READY) ## Sync, run the notebooks and store their outputs (ONLY=03 for one)
	$(BIN)/chapter17 refresh . $(ONLY)
	$(BIN)/python -m scripts.numbers_page

lint: $(READY) ## Check style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

audit: $(READY) ## Check that the stored notebooks are current, without running them
	$(BIN)/chapter17 audit .

unit: $(READY) ## Run the tests in tests/, and the docstrings' examples
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile tests
	$(BIN)/python -m pytest --doctest-modules chapter17

nbval: $(READY) ## Run the notebooks against their stored outputs
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --nbval notebooks

lock: $(BIN)/uv ## Bring requirements.txt in line with pyproject.toml, keeping versions
	$(LOCK)

upgrade: $(BIN)/uv ## Lock the newest libraries, install them, refresh and test
	$(LOCK) --upgrade
	$(MAKE) --keep-going refresh test

seeds: $(READY) ## Run the checked numbers on 20 other seeds
	$(BIN)/python -m scripts.seeds

calibrate: $(READY) ## Run the full simulation-based calibration, of 1,400 fits
	$(BIN)/python -m scripts.calibration

hard-data: $(READY) ## Hold the fit to quadrature in 96 fits of data that the model does not describe
	$(BIN)/python -m scripts.hard_fits

benchmark: $(READY) ## Time the fits beside PyMC, Bambi and rstanarm
	$(BIN)/python -m benchmarks

$(READY): requirements.txt pyproject.toml
	@sh scripts/setup.sh
	@touch $@

# Locking must work while the old lock file contradicts pyproject.toml, so it installs nothing new.
$(BIN)/uv:
	@sh scripts/setup.sh
