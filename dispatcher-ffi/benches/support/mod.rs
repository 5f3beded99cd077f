//! What the benchmarks share.

use libloading::Library;

/// A function from one of the libraries that `make bench-c` builds, which stays loaded.
///
/// # Safety
/// `F` is its type.
pub unsafe fn symbol<F: Copy>(file: &str, name: &str) -> F {
    let path = format!("{}/../build/c-release/{file}", env!("CARGO_MANIFEST_DIR"));
    // SAFETY: the caller's promise; loading runs only the benchmark's own code.
    unsafe {
        let library = Box::leak(Box::new(Library::new(path).expect("run `make bench-c`")));
        *library.get(name.as_bytes()).unwrap()
    }
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
