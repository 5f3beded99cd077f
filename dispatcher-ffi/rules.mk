.PHONY: install header c-debug c-release lint-c test-c conformance-c bench-c

PREFIX ?= /usr/local
C_TARGET := $(or $(CARGO_TARGET_DIR),target)
C_INSTALL := dispatcher-ffi/packaging/install.sh
C_WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
C_SANITIZERS := -g -fsanitize=address,undefined -fno-sanitize-recover=all
# The flags that build a program against the tree installed in build/$(1).
c_library = -Ibuild/$(1)/include -Lbuild/$(1)/lib -ljob_dispatcher -Wl,-rpath,'$$ORIGIN/lib'

install: c-release
	$(C_INSTALL) "$(C_TARGET)/release" "$(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

header:
	UPDATE_HEADER=1 cargo test --locked -p dispatcher-ffi --test header

# Tests and benchmarks use the library as users do: installed.
c-debug c-release: c-%:
	cargo build --locked -p dispatcher-ffi $(if $(filter release,$*),--release)
	$(C_INSTALL) "$(C_TARGET)/$*" build/$@

# Each header compiles alone, under strict warnings.
lint: lint-c
lint-c:
	$(CC) -std=c99 $(C_WARNINGS) -fsyntax-only -x c include/job_dispatcher.h
	$(CXX) -std=c++17 $(C_WARNINGS) -fsyntax-only -x c++ include/*.hpp include/job_dispatcher/*.hpp

test: test-c conformance-c
test-c: c-debug $(TOOLS)
	cargo test --locked -p dispatcher-ffi
	PATH="$(BIN):$$PATH" CC="$(CC)" CXX="$(CXX)" TEST_FLAGS="$(C_WARNINGS) $(C_SANITIZERS)" \
		$(BIN)/pytest dispatcher-ffi/tests

conformance: conformance-c
conformance-c: c-debug
	$(CC) -std=c11 $(C_WARNINGS) $(C_SANITIZERS) dispatcher-ffi/tests/replay.c \
		$(call c_library,c-debug) -o build/c-debug/replay
	build/c-debug/replay $(FILE)

bench: bench-c
bench-c: c-loops-pairs c-loops-pools
	cargo bench --locked -p dispatcher-ffi --bench languages --bench pools

# A benchmark's C and C++ loops, as libraries for it to load.
c-loops-%: c-release
	$(CC) -std=c11 -O2 $(C_WARNINGS) -shared -fPIC dispatcher-ffi/benches/$*.c \
		$(call c_library,c-release) -o build/c-release/$*-c.so
	$(CXX) -std=c++17 -O2 $(C_WARNINGS) -shared -fPIC dispatcher-ffi/benches/$*.cpp \
		$(call c_library,c-release) -o build/c-release/$*-cpp.so
