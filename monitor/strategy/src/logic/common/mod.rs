//! What several logics need: expressions on states, goals, coalitions and the runs that make evidence.

pub(super) mod cuts;
pub(super) mod evaluator;
pub(super) mod goal;
pub(super) mod guards;
pub(super) mod lists;
pub(super) mod ltl;
pub(super) mod phrases;
pub(super) mod product;
pub(super) mod runs;
pub(super) mod team;
pub(super) mod turns;
