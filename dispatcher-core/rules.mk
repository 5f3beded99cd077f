.PHONY: lint-rust test-rust conformance-rust bench-rust

lint: lint-rust
lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

test: test-rust
test-rust:
	cargo test --locked -p dispatcher-core

conformance: conformance-rust
conformance-rust:
	SCENARIO_FILES="$(abspath $(FILE))" cargo test --locked -p dispatcher-core --test conformance

bench: bench-rust
bench-rust:
	cargo bench --locked -p dispatcher-core
