//! Reaching the package's Python half.

/// A Python module's function or class, which is looked up only once, to be called.
macro_rules! imported {
    ($py:expr, $module:literal, $name:literal) => {{
        static FOUND: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
        $crate::daemons::park_at_exit();
        FOUND.import($py, $module, $name)
    }};
}
pub(crate) use imported;

/// A dataclass of `_stats.py`, from the fields of the same names in `$counts`.
macro_rules! stats_object {
    ($py:expr, $class:literal, $counts:expr, $($field:ident)+) => {{
        let (counts, fields) = ($counts, pyo3::types::PyDict::new($py));
        $(fields.set_item(stringify!($field), counts.$field)?;)+
        $crate::macros::imported!($py, "job_dispatcher._stats", $class)?.call((), Some(&fields))
    }};
}
pub(crate) use stats_object;
