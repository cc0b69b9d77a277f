PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: setup study parts test test-long test-cluster test-image test-gpu bench lint reference constraints

setup: .venv/ready

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

# uv takes the Python that .python-version names, and fetches it if there is none.
# Bytecode is compiled now, or every start of a worker could compile torch again.
.venv/ready: pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --constraints constraints.txt --editable '.[dev]'
	touch $@

study: setup
	$(BIN)/python -m platform.study studies/sfc_curves.yaml $(ARGS)

test: setup
	$(PYTEST) -m 'not long' $(ARGS)

# The servers that the cluster's tests start and stop. Without micromamba, those that are on the PATH are used.
parts:
	test -d .parts || ! command -v micromamba || \
		micromamba create --yes --quiet --prefix ./.parts --channel conda-forge postgresql seaweedfs kubernetes-client

test-long: setup parts
	$(PYTEST) -m long $(ARGS)

test-cluster: setup parts
	$(BIN)/pytest tests/test_cluster.py $(ARGS)

TORCH ?= cuda
test-image: setup
	WAVESWEEP_TEST_INSTALL=$(TORCH) $(BIN)/pytest tests/test_infra.py -k dockerfile

test-gpu: setup
	$(BIN)/pytest -m gpu $(ARGS)
	$(BIN)/python benchmarks/gpu_speed.py

# With the allocator's settings that workers get.
bench: setup
	MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=1073741824 $(BIN)/python benchmarks/wide.py components
	$(BIN)/python benchmarks/wide.py commands

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: setup
	$(BIN)/wavesweep schema > studies/study.schema.json
	$(BIN)/wavesweep schema --markdown > docs/study-file.md

constraints: | $(UV)
	$(UV) pip compile --quiet --universal --upgrade --extra dev --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml
