//! Times `hypermon verify` and `hypermon solve` on generated models and games.
//!
//! `cargo bench --bench checker [-- NAME...]` runs the workloads whose names contain a NAME.
//! A NAME that ends in `.stv` is a file to check with `--strategies owned`.

#[path = "../examples/dining/model.rs"]
mod dining;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use fastrand::Rng;
use wait4::Wait4;

type Generator = Box<dyn Fn(&mut dyn Write) -> io::Result<()>>;

struct Workload {
    name: String,
    generate: Generator,
    command: &'static str,
    /// What follows the file's name.
    arguments: Vec<String>,
}

/// The Simple Voting protocol: each voter votes, then shows the coercer a proof or refuses, and may be punished.
fn voting(out: &mut dyn Write, voters: usize) -> io::Result<()> {
    for at in 0..voters {
        writeln!(out, "Agent Voter{at}: PERSISTENT: [vote{at}] init home")?;
        for vote in 1..=2 {
            writeln!(out, "cast{vote}: home -> voted [vote{at} := {vote}]")?;
            writeln!(out, "shared[2] prove{vote}_{at}: voted [vote{at} == {vote}] -> waiting")?;
        }
        writeln!(out, "shared[2] refuse{at}: voted -> waiting")?;
        writeln!(out, "shared[2] punish{at}[hear]: waiting -> done shared[2] spare{at}[hear]: waiting -> done")?;
        writeln!(out, "idle: done -> done")?;
    }
    writeln!(out, "Agent Coercer: init q0")?;
    for (at, later) in (0..voters).zip(voters..) {
        writeln!(out, "PERSISTENT: [told{at}, fate{at}]")?;
        for (event, told) in [("prove1_", 1), ("prove2_", 2), ("refuse", 3)] {
            writeln!(out, "shared[2] {event}{at}[listen]: q{at} -> q{} [told{at} := {told}]", at + 1)?;
        }
        for (event, fate) in [("punish", 1), ("spare", 2)] {
            writeln!(out, "shared[2] {event}{at}: q{later} -> q{} [fate{at} := {fate}]", later + 1)?;
        }
    }
    writeln!(out, "FORMULA: <<Coercer>> [] (fate0 == 0 || vote0 != 1 || &K_Coercer(vote0 == 1))")
}

fn random_game(out: &mut dyn Write, priorities: u32) -> io::Result<()> {
    const NODES: u32 = 3_000_000;
    let mut rng = Rng::with_seed(1);
    writeln!(out, "parity {NODES};")?;
    (0..NODES).try_for_each(|node| {
        let [a, b, c] = [(); 3].map(|()| rng.u32(..NODES));
        writeln!(out, "{node} {} {} {a},{b},{c};", rng.u32(..priorities), rng.u32(..2))
    })
}

/// The core family of Benerecetti, Dell'Erba and Mogavero, on which Zielonka's algorithm is exponential.
fn ladder_game(out: &mut dyn Write, rungs: u32) -> io::Result<()> {
    (0..=rungs).try_for_each(|rung| {
        let (top, middle, bottom, owner) = (3 * rung, 3 * rung + 1, 3 * rung + 2, rung % 2);
        let (down, up) = (if rung > 0 { top - 3 } else { bottom }, if rung < rungs { top + 3 } else { bottom });
        writeln!(out, "{top} {} {owner} {middle};", rungs + rung + 1)?;
        writeln!(out, "{middle} {rung} {owner} {bottom},{down};")?;
        writeln!(out, "{bottom} {rung} {} {bottom},{middle},{up};", 1 - owner)
    })
}

fn random_system(out: &mut dyn Write, states: u32, events: u32) -> io::Result<()> {
    let mut rng = Rng::with_seed(1);
    writeln!(out, "des (0, {}, {states})", 3 * states)?;
    (0..3 * states).try_for_each(|edge| writeln!(out, "({}, e{}, {})", edge / 3, rng.u32(..events), rng.u32(..states)))
}

/// Every variable recurs under every binder inside it, so the alternation is real.
fn alternating(depth: u32) -> String {
    let binders: String = (0..depth).map(|level| format!("{} Z{level}. ", ["nu", "mu"][level as usize % 2])).collect();
    let half = |start: u32, open: &str, close: &str, join: &str| {
        let levels = (0..depth).filter(|level| level / 2 % 2 == start);
        levels.map(|level| format!("{open}e{level}{close} Z{level}")).collect::<Vec<_>>().join(join)
    };
    format!("{binders}({} | [e0] false & [e1] false) & {}", half(0, "<", ">", " | "), half(1, "[", "]", " & "))
}

/// A game structure in which two agents pick one of two actions each. `marks` ends the line of each joint action.
fn random_structure(out: &mut dyn Write, states: u32, marks: [&str; 4], sections: &str) -> io::Result<()> {
    let mut rng = Rng::with_seed(1);
    writeln!(out, "Initial_State\n0\nNumber_of_agents\n2\nAtomic_propositions\ngoal bad odd\n{sections}\nName_State")?;
    (0..states).try_for_each(|state| writeln!(out, "{state}"))?;
    writeln!(out, "Labelling")?;
    for state in 0..states {
        writeln!(out, "{} {} {}", u8::from(state % 16 == 7), u8::from(state % 16 == 12), state % 2)?;
    }
    writeln!(out, "Transition_List")?;
    for state in 0..states {
        for (at, (joint, mark)) in ["I|I", "I|D1", "D1|I", "D1|D1"].into_iter().zip(marks).enumerate() {
            // One edge to the next state keeps them all in reach.
            let target = if at == 0 { (state + 1) % states } else { rng.u32(..states) };
            writeln!(out, "{state} {target} {joint} cost={} {mark}", rng.u32(1..4))?;
        }
    }
    Ok(())
}

/// One workload for each logic on game structures: its name, its states, and its formula.
const LOGICS: [(&str, u32, &str); 10] = [
    ("oatl", 100_000, "cut(5) [[1]] G !bad"),
    ("natol", 100_000, "cut(9) rules(2) F goal"),
    ("pol", 100_000, "cut(1) chance(< 0.2) (!goal U bad)"),
    ("tol", 100_000, "clock j: cut(6) F (goal & j <= 3)"),
    ("watl", 100_000, "<<1, 2: wallet(1, >= 1)>> F goal"),
    ("capatl", 100_000, "<<1>> capable F (goal & K[1] 2 is rich)"),
    ("atl_star", 100_000, "<<1, 2>> (G F goal & G (bad -> F odd))"),
    ("natsl", 100_000, "forall rules(2) x: exists rules(2) y: bind(1: x, 2: y) G F goal"),
    ("sl_30", 30, "forall x: exists y: bind(1: x, 2: y) G F odd"),
    ("sl_60", 60, "forall x: exists y: bind(1: x, 2: y) G F odd"),
];

fn annotated_structure(out: &mut dyn Write, logic: &str, states: u32) -> io::Result<()> {
    let marks = match logic {
        "pol" => ["chance=0.1", "chance=0.2", "chance=0.3", "chance=0.4"],
        "tol" => ["clocks=x>=1,x=0", "clocks=x<1", "clocks=x>1,x=0", ""],
        _ => [""; 4],
    };
    let sections = match logic {
        "tol" => format!("Clocks\nx\nInvariants\n{}", "x<=2\n".repeat(states as usize)),
        "watl" => {
            (0..states).fold("Wallets".to_owned(), |text, state| text + &format!("\n{state}: {} : 1", (state + 1) % 9))
        }
        "capatl" => "Capacities\npoor rich\nCapacities_assignment\n1 1\n1 1\nActions_for_capacities\npoor I\nrich I D1"
            .to_owned(),
        _ => String::new(),
    };
    random_structure(out, states, marks, &sections)
}

fn workloads() -> Vec<Workload> {
    let mut all = Vec::new();
    let mut add = |name: String, generate: Generator, command, arguments: &[&str]| {
        all.push(Workload { name, generate, command, arguments: arguments.iter().map(|&word| word.into()).collect() });
    };
    for voters in [6, 7, 8, 20] {
        add(format!("voting_{voters}"), Box::new(move |out| voting(out, voters)), "verify", &["--strategies=owned"]);
    }
    for voters in 6..=8 {
        let flags = ["--strategies=owned", "--engine=explicit"];
        add(format!("listed_{voters}_voters"), Box::new(move |out| voting(out, voters)), "verify", &flags);
    }
    for diners in [30, 60] {
        add(format!("dining_{diners}"), Box::new(move |out| dining::write(out, diners)), "verify", &[]);
    }
    for (logic, states, formula) in LOGICS {
        add(
            format!("logic_{logic}"),
            Box::new(move |out| annotated_structure(out, logic, states)),
            "verify",
            &[formula],
        );
    }
    for solver in ["zielonka", "tangles"] {
        let flag = format!("--solver={solver}");
        for priorities in [8, 1_000_000] {
            add(
                format!("random_{priorities}_{solver}"),
                Box::new(move |out| random_game(out, priorities)),
                "solve",
                &[&flag],
            );
        }
        add(format!("ladder_{solver}"), Box::new(|out| ladder_game(out, 60)), "solve", &[&flag]);
        for (depth, states) in [(12, 1), (20, 1), (12, 150_000), (20, 150_000)] {
            let system = Box::new(move |out: &mut dyn Write| random_system(out, states, depth));
            add(
                format!("mu_{depth}_on_{states}_{solver}"),
                system,
                "verify",
                &[&alternating(depth), "--states", &flag],
            );
        }
    }
    all
}

fn measure(name: &str, command: &str, input: &Path, arguments: &[String], scratch: &Path) -> Result<()> {
    let output = scratch.join("output");
    let mut run = Command::new(env!("CARGO_BIN_EXE_hypermon"));
    let usage = run
        .arg(command)
        .arg(input)
        .args(arguments)
        .stdout(File::create(&output)?)
        .stderr(Stdio::null())
        .spawn()?
        .wait4()?;
    let (seconds, megabytes) =
        ((usage.rusage.utime + usage.rusage.stime).as_secs_f64(), usage.rusage.maxrss / 1_000_000);
    let printed = if command == "verify" { std::fs::read_to_string(output)? } else { String::new() };
    let size = printed
        .lines()
        .last()
        .and_then(|line| line.rsplit_once('('))
        .map_or("", |(_, size)| size.trim_end_matches(')'));
    let game = printed.split_once("evaluation game of ").and_then(|(_, rest)| rest.split('.').next()).unwrap_or("");
    let status = usage.status.code().context("the run was killed")?;
    println!("{name:28} {seconds:7.2} s of CPU {megabytes:6} MB   exit {status}   {size}   {game}");
    Ok(())
}

fn main() -> Result<()> {
    let names: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let scratch = tempfile::tempdir()?;
    for file in names.iter().filter(|name| name.ends_with(".stv")).map(Path::new) {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        measure(&name, "verify", file, &["--strategies=owned".into()], scratch.path())?;
    }
    for workload in workloads() {
        if names.is_empty() || names.iter().any(|name| workload.name.contains(name)) {
            let input = scratch.path().join("input");
            let mut out = BufWriter::new(File::create(&input)?);
            (workload.generate)(&mut out)?;
            out.flush()?;
            measure(&workload.name, workload.command, &input, &workload.arguments, scratch.path())?;
        }
    }
    Ok(())
}
