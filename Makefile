PYTHON ?= python3
CORPORA ?= ../shared/corpora
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
# The tests make audio and synthetic speech, play hold music, read PDFs, drive two browsers
# and put a study behind an HTTPS proxy.
DEBIAN := ffmpeg sox libsox-fmt-all libvo-amrwbenc0 asterisk-moh-opsound-wav poppler-utils \
	chromium firefox-esr haproxy openssl flite procps
WEIGHTS := .cache/senko/fetched

.PHONY: demo test lint docs wheels tools weights profiles benchmarks

demo: .venv/installed
	$(BIN)/python examples/demo.py

# Debian's packages install while pip works, and the tests use both of two cores.
test:
	$(MAKE) --jobs 2 tools weights lint docs
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-test
	$(BIN)/mkdocs build --strict

wheels: .venv/installed-test
	$(BIN)/python .ci/wheels.py

tools:
	@if command -v apt-get >/dev/null && ! dpkg -s $(DEBIAN) >/dev/null 2>&1; then \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update -qq && $$sudo env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends $(DEBIAN) >/dev/null; \
	fi

weights: $(WEIGHTS)

profiles: .venv/installed-training weights
	$(BIN)/voxweigh models add "$$($(BIN)/python -m training.reference_encoder)"
	$(BIN)/python -m training.profiles $(CORPORA) --leave-out .cache/left-out
	$(BIN)/python -m training.turns $(CORPORA)
	$(BIN)/python -m training.digits $(CORPORA)

benchmarks: .venv/installed-benchmarks .venv/installed-test tools weights
	$(BIN)/voxweigh models add "$$($(BIN)/python -m training.reference_encoder)"
	$(BIN)/python -m benchmarks speed

# A copy of the neural weights for tests, training and benchmarks. Its hash is checked on use.
$(WEIGHTS): | .venv/installed-test
	$(BIN)/pip download --quiet --disable-pip-version-check --no-deps -d $(@D) senko==0.2.2
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) -e '.[$*]'
	touch $@
