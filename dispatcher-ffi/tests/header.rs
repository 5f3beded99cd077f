//! Holds the committed C header to the source. `make header` rewrites it.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_header_matches_the_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap())
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);

    let path = root.join("../include/job_dispatcher.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(
        fs::read(&path).unwrap() == generated,
        "include/job_dispatcher.h is out of date: run `make header`"
    );
}
