#!/bin/sh
# Installs the libraries that cargo built in $1 under the prefix $2. No file records the prefix, so
# the tree can be moved.
set -eu
built=$1
prefix=$2
here=$(dirname "$0")
root=$here/../..

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$root/Cargo.toml")
abi=${version%.*}
# What Rust's standard library needs: see `rustc --print native-static-libs`.
system_libs="-lpthread -ldl -lm -lrt -lutil"

put() {
    directory=$prefix/$1
    shift
    install -d "$directory"
    install -m 644 "$@" "$directory"
}

put_filled_in() {
    put "$@"
    shift
    for template; do
        sed -i "s/@VERSION@/$version/; s/@ABI@/$abi/; s/@SYSTEM_LIBS@/$system_libs/" \
            "$directory/$(basename "$template")"
    done
}

put include "$root"/include/job_dispatcher.h "$root"/include/job_dispatcher.hpp
put include/job_dispatcher "$root"/include/job_dispatcher/*.hpp
put lib "$built/libjob_dispatcher.a"
install -m 755 "$built/libjob_dispatcher.so" "$prefix/lib/libjob_dispatcher.so.$version"
ln -sf "libjob_dispatcher.so.$version" "$prefix/lib/libjob_dispatcher.so.$abi"
ln -sf "libjob_dispatcher.so.$abi" "$prefix/lib/libjob_dispatcher.so"
put_filled_in lib/pkgconfig "$here"/*.pc
put_filled_in lib/cmake/job_dispatcher "$here"/*.cmake
