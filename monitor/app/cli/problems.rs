//! `hypermon problems`: lists and changes the problems of a running daemon or cluster.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};
use hypermon_output::{json, problems, text};
use hypermon_server::client::Client;

use super::Status;

#[derive(Args)]
pub(super) struct Problems {
    #[command(subcommand)]
    task: Option<Task>,
    /// Where the daemon, or any node of the cluster, listens.
    #[arg(long, global = true, env = "HYPERMON_URL", hide_env_values = true, default_value = "http://127.0.0.1:4318")]
    url: String,
    /// The file with its token [default: the variable HYPERMON_TOKEN].
    #[arg(long, global = true, value_name = "FILE")]
    token_file: Option<PathBuf>,
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    output: Format,
}

#[derive(Subcommand)]
enum Task {
    /// List them, the most urgent first. The exit status is 1 if one is open or has regressed.
    List,
    /// Show one, with its witnesses.
    Show { id: String },
    /// Say that someone is looking into these.
    Acknowledge {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Say that these are fixed as of now. The same leak among later traces reopens them.
    Resolve {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    /// JSON Lines: one problem a line.
    Json,
}

impl Problems {
    pub(super) fn run(self) -> Result<Status> {
        let client = Client::new(&self.url, self.token_file.as_deref())?;
        let change = |ids: &[String], action| -> Result<Vec<_>> {
            ids.iter().map(|id| client.change(id, action).with_context(|| format!("cannot {action} {id}"))).collect()
        };
        let task = self.task.unwrap_or(Task::List);
        let found = match &task {
            Task::List => client.problems()?,
            Task::Show { id } => vec![client.problem(id)?],
            Task::Acknowledge { ids } => change(ids, "acknowledge")?,
            Task::Resolve { ids } => change(ids, "resolve")?,
        };
        let (out, style) = (&mut io::stdout().lock(), super::stdout_style());
        if self.output == Format::Json {
            found.iter().try_for_each(|problem| json::write_line(out, problem))?;
        } else {
            problems::table(out, &found, style)?;
            if let Task::Show { .. } = task {
                found[0].witnesses.iter().try_for_each(|witness| text::finding(out, witness, style))?;
            }
        }
        let is_alarming = matches!(task, Task::List) && found.iter().any(|problem| problem.status.needs_attention());
        Ok(if is_alarming { Status::Violated } else { Status::Clean })
    }
}
