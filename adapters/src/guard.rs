//! Keeps a panic in another crate's parser from ending the process. Those of binary formats trust some of their input.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_PARSING: Cell<bool> = const { Cell::new(false) };
}

/// What `parse` was working on must not be used after an error.
pub(crate) fn guarded<T, E: Display>(parse: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    static HOOK: Once = Once::new();
    // Any other panic is reported as before.
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_PARSING.get() {
                report(panic);
            }
        }));
    });
    let was_parsing = IS_PARSING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(parse));
    IS_PARSING.set(was_parsing);
    match outcome {
        Ok(parsed) => parsed.map_err(|error| error.to_string()),
        Err(_) => Err("its parts contradict each other".into()),
    }
}
