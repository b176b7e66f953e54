# One build folder for every checkout, since a cold build takes minutes.
export CARGO_TARGET_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hexis-build
# The end-to-end tests mostly wait, so more of them run at once than there are cores.
export RUST_TEST_THREADS ?= 6
# The dashboard's do not. Linux gives each browser as much processor time as all the gateways together,
# and a page rightly gives up on a gateway that is silent for 6 s. So they run apart, and few at once.
BROWSERS ?= 3
# Cargo's own folder is on PATH wherever rustup installed Rust.
PREFIX ?= $(or $(CARGO_HOME),$(HOME)/.cargo)

BIN := $(DESTDIR)$(PREFIX)/bin
LINTERS := $(CARGO_TARGET_DIR)/linters
NODE_BIN := $(LINTERS)/node_modules/.bin
PROGRAMS := hexis hexis-gateway hexis-screen hexis-voice
SMALL_ELF := -C link-arg=-Wl,--no-eh-frame-hdr,-T,packaging/small.ld
ifeq ($(shell uname),Linux)
SMALLER := $(SMALL_ELF)
# Only there does Rust link with lld, which can fold equal functions and the ends of strings.
ifeq ($(shell uname -m),x86_64)
SMALLER := $(SMALLER),--icf=all,-O2
endif
endif

ARM := aarch64-unknown-linux-gnu
MACOS := aarch64-apple-darwin
WINDOWS := x86_64-pc-windows-gnu
export HEXIS_CROSS_DIR ?= $(CARGO_TARGET_DIR)/cross
BUILD_FOR := CARGO_TARGET_DIR="$(HEXIS_CROSS_DIR)" dev/scripts/cargo-for
CHECK_FOR := CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)/checks" dev/scripts/cargo-for
CLI_ONLY := --no-default-features --features hexis/cli
GATEWAY_ONLY := --no-default-features --features hexis/gateway
NODE_ONLY := $(CLI_ONLY) --package hexis --package hexis-screen

.PHONY: docs build large-programs small-program up install packages packages-arm packages-windows test cross lint lint-cross bench fuzz clean

build:
	dev/scripts/install-packages build
	$(MAKE) --jobs=2 --no-print-directory large-programs small-program ALSO="$(ALSO)"
	install "$(CARGO_TARGET_DIR)/small/hexis" "$(CARGO_TARGET_DIR)/release"

# The gateway's build ends with minutes of work on one core. The small one gives way until then.
large-programs:
	cargo build --locked --release --workspace $(GATEWAY_ONLY) $(addprefix --bin ,$(filter-out hexis,$(PROGRAMS)) $(ALSO))

small-program:
	nice cargo rustc --locked --profile small $(CLI_ONLY) --bin hexis -- $(SMALLER)

up: install
	@dev/scripts/first-node "$(BIN)/hexis"

install: build
	install -d "$(BIN)"
	install $(foreach program,$(PROGRAMS),"$(CARGO_TARGET_DIR)/release/$(program)") "$(BIN)"
	@case ":$$PATH:" in *":$(BIN):"*) ;; *) echo 'Add it to your PATH: export PATH="$(BIN):$$PATH"' ;; esac

packages: build
	rm -rf dist
	packaging/build "$(CARGO_TARGET_DIR)/release" dist

# These two build on x86-64 Linux, and add to what is in dist. On Arm itself, `packages` also has the helpers.
packages-arm:
	dev/scripts/install-packages cross
	$(BUILD_FOR) $(ARM) build --release $(GATEWAY_ONLY) --bin hexis-gateway
	STD=std,panic_abort $(BUILD_FOR) $(ARM) rustc --profile small $(CLI_ONLY) --bin hexis -- $(SMALL_ELF)
	install "$(HEXIS_CROSS_DIR)/$(ARM)/small/hexis" "$(HEXIS_CROSS_DIR)/$(ARM)/release"
	packaging/build "$(HEXIS_CROSS_DIR)/$(ARM)/release" dist $(ARM)

packages-windows:
	dev/scripts/install-packages cross
	$(BUILD_FOR) $(WINDOWS) build --release $(NODE_ONLY)
	packaging/zip "$(HEXIS_CROSS_DIR)/$(WINDOWS)/release" dist

# Cargo never removes what earlier builds left, which is gigabytes for each. The dependencies stay built.
clean:
	cargo clean --locked --workspace
	rm -rf "$(CARGO_TARGET_DIR)/debug/incremental"

# The pages of the manual that the program writes. Tests fail while they are out of date.
docs:
	cargo build --locked --quiet
	"$(CARGO_TARGET_DIR)/debug/hexis" api --openapi > docs/openapi.json
	"$(CARGO_TARGET_DIR)/debug/hexis" man --markdown > docs/commands.md

# `--tests` leaves out doc tests, of which there are none.
test:
	dev/scripts/install-packages test
	dev/scripts/cargo-test --locked --workspace --tests --no-fail-fast -- --skip dashboard::
	dev/scripts/cargo-test --locked --workspace --tests --no-fail-fast -- --test-threads $(BROWSERS) dashboard::
	@if command -v micromamba >/dev/null; then dev/scripts/cargo-test --locked --workspace --test memory -- --ignored; \
	else echo "The test with pgvector was not run: it needs micromamba."; fi

# Emulated programs compute more than they wait, and a node that answers late is taken for offline.
cross: RUST_TEST_THREADS = 2
cross:
	dev/scripts/install-packages cross
	$(BUILD_FOR) $(WINDOWS) build $(NODE_ONLY) --package hexis-cross
	$(BUILD_FOR) $(ARM) build
	cargo build --locked --workspace --bin hexis --bin hexis-gateway
	CARGO_BIN_EXE_hexis="$(CARGO_TARGET_DIR)/debug/hexis" cargo test --locked --workspace --test cross -- --ignored $(ONLY)

lint-cross:
	$(CHECK_FOR) $(WINDOWS) clippy $(NODE_ONLY) -- -D warnings
	$(CHECK_FOR) $(MACOS) clippy $(NODE_ONLY) -- -D warnings
	$(CHECK_FOR) $(ARM) clippy -- -D warnings

lint:
	dev/scripts/install-packages test
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	shellcheck .ci/run dev/scripts/* packaging/build packaging/notices packaging/stage packaging/try packaging/zip
	python3 -m venv "$(LINTERS)"
	"$(LINTERS)/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
	"$(LINTERS)/bin/ruff" check --no-cache
	"$(LINTERS)/bin/ruff" format --check --no-cache --exclude '*.md'
	"$(LINTERS)/bin/mypy" --strict --ignore-missing-imports --cache-dir "$(LINTERS)/cache" dev/bench/python gateway/plugins/host
	npm install --silent --no-audit --ignore-scripts --prefix "$(LINTERS)" @biomejs/biome@2.6.11 openapi-typescript@7.13.0 typescript@5.9.3
	"$(NODE_BIN)/openapi-typescript" docs/openapi.json --output dashboard/api.d.ts
	"$(NODE_BIN)/tsc" --project dashboard
	"$(NODE_BIN)/biome" ci --error-on-warnings

# Each node of the load generator has a buffer of 3 MB that it hardly touches. From the heap, glibc
# would clear them all. The measured programs do not get this variable.
bench: export MALLOC_MMAP_THRESHOLD_ = 131072
bench: ALSO = hexis-bench
bench: build
	dev/scripts/install-packages bench
	CARGO_BIN_EXE_hexis="$(CARGO_TARGET_DIR)/release/hexis" "$(CARGO_TARGET_DIR)/release/hexis-bench" $(ONLY)

# The fuzzed crates have no unsafe code, so no sanitizer and no nightly Rust is needed.
SECONDS_EACH ?= 60
fuzz:
	cargo fuzz --version || cargo install --locked cargo-fuzz
	for target in frame join_url argv hmx; do \
	    cargo fuzz run --fuzz-dir dev/fuzz --sanitizer none $$target -- -dict=dev/fuzz/words.dict -max_total_time=$(SECONDS_EACH) || exit; \
	done
