# A thin front for CMake. docs/building.md describes the targets and the variables.
BUILD ?= build
GAME ?= foundry
TRACES ?= $(wildcard ../shared/traces)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
DATA ?= worlds/$(notdir $(abspath $(GAME)))
SERVE_FLAGS ?=
PORT ?= 7777
FUZZ_TARGETS ?=
FUZZ_SECONDS ?=

SETUP = sh scripts/setup.sh
CONFIGURE = cmake -S . -B "$(BUILD)" -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
GAME_FOLDER = $(if $(wildcard games/$(GAME)/.),games/$(GAME),$(GAME))

.PHONY: build run cluster test test-cluster package test-package fuzz bench lint format clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

build:
	@missing=$$($(SETUP) --list build); test -z "$$missing" || \
	  { echo "The build needs: $$missing. Get it with \`$(SETUP) build\`." >&2; exit 1; }
	@$(CONFIGURE) -DTELLUS_TESTS=OFF
	@cmake --build "$(BUILD)"

run:
	@$(SETUP) build page
	@$(MAKE) build
	@$(if $(DATA),echo "To start afresh: stop the server and delete $(DATA)")
	@exec "$(BUILD)/tellus" serve "$(GAME_FOLDER)" $(if $(DATA),--data "$(DATA)") $(SERVE_FLAGS)

cluster:
	@$(SETUP) build page cluster
	@$(MAKE) build
	@exec node scripts/cluster.mjs "$(BUILD)/tellus" "$(GAME_FOLDER)" \
	  "$(if $(DATA),$(DATA)-cluster)" "$(PORT)" $(SERVE_FLAGS)

test:
	@$(SETUP) build page test
	@$(CONFIGURE) -DTELLUS_TESTS=ON
	@cmake --build "$(BUILD)"
	@ctest --test-dir "$(BUILD)" --output-on-failure --no-tests=error -j 5 $(CTEST_FLAGS)

test-cluster:
	@$(SETUP) build page test
	@$(CONFIGURE) -DTELLUS_TESTS=ON
	@cmake --build "$(BUILD)" --target tellus page test_cluster
	@status=0; "$(BUILD)/tests/test_cluster" || status=1; \
	for file in tests/cluster/*.check.mjs; do \
	  TELLUS="$(abspath $(BUILD))/tellus" node --test "$$file" || status=1; done; exit $$status

package:
	@$(SETUP) build page package
	@$(MAKE) build
	@sh packaging/deb.sh "$(BUILD)" "$(BUILD)/packages"
	@node web/package/pack.mjs "$(BUILD)/web" "$(BUILD)/packages"

test-package: package
	@$(SETUP) test-package
	@TELLUS_PACKAGES="$(BUILD)/packages" node --test tests/package/*.check.mjs

fuzz: BUILD = build-fuzz
fuzz:
	@$(SETUP) build fuzz
	@CC=clang CXX=clang++ $(CONFIGURE) -DTELLUS_FUZZ=ON -DTELLUS_WEB=OFF
	@cmake --build "$(BUILD)" --target fuzzers
	@FUZZ_SECONDS=$(FUZZ_SECONDS) sh scripts/fuzz.sh "$(BUILD)" $(FUZZ_TARGETS)

bench:
	@$(SETUP) build page test bench
	@$(MAKE) build
	@node bench/compare.mjs "$(BUILD)/tellus" $(TRACES)

lint:
	@$(SETUP) build test lint
	@$(CONFIGURE) -DTELLUS_TESTS=ON
	@sh scripts/lint.sh "$(BUILD)"

format:
	@$(SETUP) lint
	@sh scripts/lint.sh --fix

clean:
	rm -rf build build-asan build-tsan build-fuzz build-mingw
