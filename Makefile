PYTHON ?= python3

VENV := .venv
# The oldest ONNX Runtime that is supported. The newest is in scripts/requirements.txt.
OLDEST := 1.22.1
OLDEST_FOLDER := $(VENV)/onnxruntime-$(OLDEST)
PIP_INSTALL := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check

# Prefixes that run a command with the pinned tools, on either runtime.
IN_VENV := env -u ORT_DYLIB_PATH VIRTUAL_ENV="$(CURDIR)/$(VENV)" PATH="$(CURDIR)/$(VENV)/bin:$$PATH"
ON_OLDEST := $(IN_VENV) PYTHONPATH="$(CURDIR)/$(OLDEST_FOLDER)" \
	ORT_DYLIB_PATH="$(CURDIR)/$(OLDEST_FOLDER)/onnxruntime/capi"
# Python with the extension that `make extension` builds.
NEWEST_PYTHON := $(IN_VENV) PYTHONPATH=python python
OLDEST_PYTHON := $(ON_OLDEST) PYTHONPATH="python:$(OLDEST_FOLDER)" python

# Python source that mypy checks. Tests need no annotations.
TYPED := scripts python/onnxarray examples/category.py examples/pipeline.py

# `make extension PROFILE=release` builds a fast one.
PROFILE ?= dev
EXTENSION := python/onnxarray/_native.abi3.so
LIBRARY := lib_native.$(if $(filter Darwin,$(shell uname)),dylib,so)

# Every crate, with the features that the examples need.
WORKSPACE := --workspace --features safetensors

export ORT_DISABLE_TELEMETRY := 1

.PHONY: conformance demo extension test soak estimators lint wasm bench networks runtimes browser release-check

demo:
	cargo build --examples
	cargo run --quiet --example runtime_info 2>/dev/null || $(PYTHON) scripts/install_runtime.py
	cargo run --quiet --example mean_drop_outliers
	cargo run --quiet --example iris

# On the oldest runtime, `make test` leaves these tests to `make soak`.
SLOW := second_derivatives or commute or test_sklearn.py or test_stand_ins.py or test_memory.py

test: $(VENV)/installed $(OLDEST_FOLDER)/installed
	$(IN_VENV) cargo test $(WORKSPACE)
	$(ON_OLDEST) cargo test $(WORKSPACE) --tests runtime::
	$(ON_OLDEST) cargo test $(WORKSPACE) --test cases --test embedding
	$(IN_VENV) cargo test --no-default-features --test no_runtime --example formula
	$(IN_VENV) $(MAKE) extension
	$(IN_VENV) pytest --quiet --numprocesses 2 --dist loadfile python/tests
	$(ON_OLDEST) pytest --quiet --numprocesses 2 --dist loadfile python/tests -k "not ($(SLOW))"
	$(NEWEST_PYTHON) -m pytest --quiet tests/release
	$(OLDEST_PYTHON) -m pytest --quiet tests/release -k stored
	$(IN_VENV) pytest --quiet examples/test_models.py examples/test_networks.py
	$(NEWEST_PYTHON) array-api-tests/compare.py
	$(OLDEST_PYTHON) array-api-tests/compare.py
	$(NEWEST_PYTHON) array-api-tests/soak.py --count 3000
	$(OLDEST_PYTHON) array-api-tests/soak.py --count 3000
	$(NEWEST_PYTHON) array-api-tests/other_runtimes.py --engines reference tract --groups examples ordinary
	$(NEWEST_PYTHON) array-api-tests/accuracy.py --samples 40000

# Random whole programs, the first half on the newest runtime and the second on the oldest.
# `make soak FIRST=200000 HALF=5000` runs others.
FIRST ?= 0
HALF ?= 100000
soak: $(VENV)/installed $(OLDEST_FOLDER)/installed
	$(IN_VENV) $(MAKE) extension PROFILE=release
	$(ON_OLDEST) pytest --quiet --numprocesses 2 python/tests -k "$(SLOW)"
	$(NEWEST_PYTHON) array-api-tests/soak.py --first $(FIRST) --count $(HALF) $(OPTIONS); \
	newest=$$?; \
	$(OLDEST_PYTHON) array-api-tests/soak.py --first $$(($(FIRST) + $(HALF))) --count $(HALF) $(OPTIONS) \
		&& exit $$newest

# Counts scikit-learn's estimators that export, beside skl2onnx. OPTIONS may name some.
estimators: $(VENV)/installed
	$(IN_VENV) $(MAKE) extension
	$(NEWEST_PYTHON) scripts/sklearn_sweep.py $(OPTIONS)

# The official Array API suite, from the checkout that ARRAY_API_TESTS_DIR names. OPTIONS go to the
# runner: `make conformance OPTIONS="--mode eager --chapters fft --examples 10"`.
conformance: $(VENV)/installed
	$(PIP_INSTALL) --requirement array-api-tests/requirements.txt
	$(IN_VENV) $(MAKE) extension
	$(IN_VENV) PYTHONPATH=python python array-api-tests/run.py $(OPTIONS)

# Builds the extension in place, for use with PYTHONPATH=python. Selecting the whole workspace gives
# each crate the features that it has in the tests, so that nothing is compiled twice.
extension:
	cargo build $(WORKSPACE) --lib --profile $(PROFILE)
	rm -f $(EXTENSION)
	cp $(or $(CARGO_TARGET_DIR),target)/$(PROFILE:dev=debug)/$(LIBRARY) $(EXTENSION)

lint: $(VENV)/installed
	cargo fmt --all --check
	$(IN_VENV) cargo clippy $(WORKSPACE) --all-targets -- -D warnings
	$(IN_VENV) cargo clippy --no-default-features --all-targets -- -D warnings
	$(IN_VENV) RUSTDOCFLAGS="-D warnings" cargo doc --no-deps
	$(IN_VENV) ruff check
	$(IN_VENV) ruff format --check
	$(IN_VENV) mypy --strict $(TYPED)

# The library without a runtime, for WebAssembly. It needs `rustup target add wasm32-unknown-unknown`.
wasm:
	cargo build --lib --no-default-features --target wasm32-unknown-unknown --target-dir target/wasm

bench: $(VENV)/extra-installed networks
	$(IN_VENV) $(MAKE) extension PROFILE=release
	$(IN_VENV) PYTHONPATH=python python benches/compare.py $(OPTIONS)
	$(NEWEST_PYTHON) benches/beside_numpy.py
	$(NEWEST_PYTHON) benches/growth.py
	$(NEWEST_PYTHON) benches/predictors.py
	$(NEWEST_PYTHON) benches/session.py
	$(NEWEST_PYTHON) benches/nodes.py
	$(IN_VENV) PYTHONPATH=python python benches/gradients.py
	$(NEWEST_PYTHON) benches/quantized.py
	$(IN_VENV) cargo bench $(WORKSPACE) --bench scale --bench api --bench session

# Three networks on their public weights, beside PyTorch. It downloads 500 MB, and needs micromamba.
networks: MODELS := $(CURDIR)/target/networks
networks: EXAMPLE = $(IN_VENV) cargo run --quiet --release --features safetensors --example
networks: $(VENV)/installed $(VENV)/torch
	mkdir -p $(MODELS)
	$(VENV)/torch/bin/python benches/networks_reference.py real $(MODELS)
	for name in gpt2 resnet whisper; do $(EXAMPLE) $$name $(MODELS)/$$name.onnx || exit; done
	for bits in 8 4; do $(EXAMPLE) gpt2 -- $(MODELS)/gpt2_int$$bits.onnx --bits $$bits || exit; done
	$(IN_VENV) python benches/networks.py $(MODELS)

$(VENV)/torch: | $(VENV)/installed
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge \
		python=3.12 pytorch-cpu torchvision transformers onnx onnxscript

# The table of cases, everyday programs and random ones, on four runtimes. OPTIONS go to the runner:
# `make runtimes OPTIONS="--engines tract --groups random --count 5000"`.
runtimes: MODELS := $(CURDIR)/target/runtimes
runtimes: $(VENV)/installed $(VENV)/openvino-installed
	rm -rf $(MODELS) && mkdir -p $(MODELS)
	$(IN_VENV) ONNXARRAY_CASES_DIR=$(MODELS) cargo test $(WORKSPACE) --test cases -- table::
	$(IN_VENV) $(MAKE) extension
	$(NEWEST_PYTHON) array-api-tests/other_runtimes.py --table $(MODELS) $(OPTIONS)

# Needs npm and chromium.
browser: SITE := $(CURDIR)/target/browser
browser: $(VENV)/extra-installed
	mkdir -p $(SITE) && cp examples/browser/index.html $(SITE)
	npm install --silent --no-save --prefix $(SITE) onnxruntime-web@1.31.1
	$(IN_VENV) TMPDIR=$(SITE) cargo run --quiet --example mean_drop_outliers
	$(IN_VENV) python examples/browser/check.py $(SITE)

release-check: $(VENV)/installed
	$(IN_VENV) scripts/check_release.sh

$(VENV)/extra-installed: scripts/requirements-extra.txt $(VENV)/installed
	$(PIP_INSTALL) --requirement $<
	touch $@

# Without its dependencies, since one of them sends telemetry. The other is NumPy.
$(VENV)/openvino-installed: | $(VENV)/installed
	$(PIP_INSTALL) --no-deps openvino==2026.5.1
	touch $@

$(VENV)/installed: scripts/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP_INSTALL) --requirement $<
	touch $@

$(OLDEST_FOLDER)/installed: | $(VENV)/installed
	$(PIP_INSTALL) --no-deps --upgrade --target $(OLDEST_FOLDER) onnxruntime==$(OLDEST)
	touch $@
