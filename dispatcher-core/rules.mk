.PHONY: lint-rust test-rust conformance-rust bench-rust

# The core under the schedule explorer, which also shows that it builds without the journal.
EXPLORED := -p dispatcher-core --no-default-features --features shuttle

lint: lint-rust
lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked $(EXPLORED) --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps -p dispatcher-core

test: test-rust
test-rust:
	cargo test --locked -p dispatcher-core
	cargo test --locked $(EXPLORED) --lib schedules

conformance: conformance-rust
conformance-rust:
	SCENARIO_FILES="$(abspath $(FILE))" cargo test --locked -p dispatcher-core --test conformance

bench: bench-rust
bench-rust:
	cargo bench --locked -p dispatcher-core
