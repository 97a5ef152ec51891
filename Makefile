# A thin front for scripts/setup, CMake and ctest.
BUILD ?= build
JOBS ?= $(shell nproc)
with := scripts/with-deps

.PHONY: all bench claim test lint clean configure
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

all:
	@scripts/setup
	@$(MAKE) configure
	@$(with) cmake --build '$(BUILD)' -j $(JOBS) --target product >&2

configure:
	@$(with) cmake -S . -B '$(BUILD)' --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF $(CMAKE_ARGS) >&2

bench: all
	@'$(BUILD)/gpusweep' run $(ARGS)

claim: all
	@'$(BUILD)/gpusweep' claim $(ARGS)

test:
	@scripts/setup test
	@$(MAKE) configure
	@$(with) cmake --build '$(BUILD)' -j $(JOBS)
	@$(with) ctest --test-dir '$(BUILD)' --output-on-failure -j 2 $(ARGS)

lint:
	@scripts/setup test lint
	@$(MAKE) configure
	@$(with) scripts/lint '$(BUILD)'

# Keeps build/deps, the packages of a user without root.
clean:
	@[ ! -f '$(BUILD)/CMakeCache.txt' ] || find '$(BUILD)' -mindepth 1 -maxdepth 1 ! -name deps -exec rm -rf {} +
