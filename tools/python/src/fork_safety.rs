//! Fork safety: a child that is forked while another thread is in a call must remain usable.
//!
//! pyo3 and other crates initialise some process-wide values lazily, each under its own lock. pyo3
//! even releases the GIL while it holds that lock. A child forked at that moment inherits the lock
//! and deadlocks. All such values are therefore initialised on import, and this crate adds none:
//! `clippy.toml` forbids `intern!`, which the derive macros use for named fields.

use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::types::PySequence;

/// Initialises the values that the libraries would otherwise initialise lazily during a call.
pub fn initialise_libraries(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    // rayon's threads free their queues through this collector.
    crossbeam_epoch::default_collector();
    // The planarity test's hash tables share this seed.
    foldhash::SharedSeed::global_random();

    py.detach(|| Python::attach(|_| ()));
    py.get_type::<PanicException>();
    py.get_type::<PySequence>().qualname()?;

    // pyo3 recognises numpy's bool by its name, and numpy is too slow to import here.
    let numpy_bool_stub =
        c"type('bool', (), {'__module__': 'numpy', '__bool__': lambda _: True})()";
    py.eval(numpy_bool_stub, None, None)?.extract::<bool>()?;

    // pyo3 adds a note to the error about an argument of the wrong type.
    let _type_error = module.call_method1("earlier_result", (py.None(),));
    Ok(())
}
