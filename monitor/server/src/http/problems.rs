//! The routes under `/v1/problems`.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use hypermon_outcome::Problem;
use hypermon_problems::{Action, Unfit};

use super::{Context, Json, Refusal, Shared};

pub(super) async fn list(State(context): Shared) -> Result<Json<Vec<Problem>>, Refusal> {
    Ok(Json(context.report().await?.problems))
}

pub(super) async fn one(State(context): Shared, Path(id): Path<String>) -> Result<Json<Problem>, Refusal> {
    find(&context, &id).await
}

pub(super) async fn acknowledge(State(context): Shared, Path(id): Path<String>) -> Result<Json<Problem>, Refusal> {
    change(&context, &id, Action::Acknowledge).await
}

pub(super) async fn resolve(State(context): Shared, Path(id): Path<String>) -> Result<Json<Problem>, Refusal> {
    change(&context, &id, Action::Resolve).await
}

async fn change(context: &Context, id: &str, action: Action) -> Result<Json<Problem>, Refusal> {
    context.answer(context.handle.change_problem(id.into(), action)).await?.map_err(refusal)?;
    context.handle.meters.problem_changes.add(1);
    find(context, id).await
}

async fn find(context: &Context, id: &str) -> Result<Json<Problem>, Refusal> {
    let problems = context.report().await?.problems;
    problems.into_iter().find(|problem| *problem.id == *id).map(Json).ok_or_else(|| refusal(Unfit::NoSuchProblem))
}

fn refusal(unfit: Unfit) -> Refusal {
    let status = match unfit {
        Unfit::NoSuchProblem => StatusCode::NOT_FOUND,
        Unfit::AlreadyResolved => StatusCode::CONFLICT,
    };
    Refusal::new(status, unfit.to_string())
}
