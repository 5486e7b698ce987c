//! The strategic checker of hypermon: models, logics and solvers.
