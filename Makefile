# Each target does its own set-up: uv, the locked environment and a browser, using what is already installed.
BIN := .venv/bin
JS_BIN := scripts/js/node_modules/.bin
JS_PROJECTS := pages audits browser main-world
# The tests often wait, so four workers keep two cores busy. ARGS goes to pytest: make test ARGS=--measure
WORKERS := 4
PYTEST := $(BIN)/pytest -n $(WORKERS) --dist loadfile

# With this set, every Python process would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test-quick test test-full test-full-local test-full-infrastructure check check-js bench
.PHONY: setup setup-python setup-services

demo: setup
	$(BIN)/tapproof demo

test-quick: setup-python
	$(PYTEST) --dist worksteal --quick $(ARGS)

test: setup-services
	$(PYTEST) -m "not full" $(ARGS)

test-full: test-full-local test-full-infrastructure

# The second command repeats the tests of steps and pages in full Chromium, which draws no frames on demand.
test-full-local: setup-services
	$(BIN)/pytest -n 2 --dist loadfile -m "full and not infrastructure" $(ARGS)
	$(PYTEST) --full-browser -m slow tests/agent_pod/steps tests/agent_pod/devices/browser $(ARGS)

test-full-infrastructure: setup-services
	sh scripts/setup-full.sh
	sh scripts/setup-kubernetes.sh
	sh scripts/with-engine.sh $(BIN)/pytest -m infrastructure tests/fleet/provisioners/docker $(ARGS)
	$(BIN)/pytest -m infrastructure --ignore tests/fleet/provisioners/docker $(ARGS)

check: setup check-js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-js: scripts/js/node_modules
	$(JS_BIN)/biome lint --error-on-warnings
	for project in $(JS_PROJECTS); do $(JS_BIN)/tsc --project scripts/js/tsconfig.$$project.json || exit; done

scripts/js/node_modules: scripts/js/package-lock.json
	@command -v npm >/dev/null || { echo "Checking the JavaScript needs Node.js and npm on PATH." >&2; exit 1; }
	npm ci --prefix scripts/js --no-audit --no-fund
	@touch $@

bench: setup
	sh scripts/setup-smollm.sh
	$(BIN)/python -m bench.mutants
	$(BIN)/python -m bench.verdicts
	for name in startup journey scale screens android matching accessibility endpoints stream gateway history studio; \
		do $(BIN)/python -m bench.$$name || exit; done
	$(BIN)/python -m bench.replay speed steady redesigns workers
	$(BIN)/python -m bench.explore

setup:
	@sh scripts/setup.sh

setup-python:
	@sh scripts/setup.sh python

setup-services:
	@sh scripts/setup.sh services
