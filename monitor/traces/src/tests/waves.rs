//! The short ways of a plain program, among them waves and echoes, against the same batches taken without them.

use fastrand::Rng;
use hypermon_specs::Value;

use super::{Record, Session, seeds};
use crate::{Crew, Options};

const SPECS: [&str; 3] = [
    "trace by t\nproperty case: forall p, q: G (p.x == q.x -> p.y == q.y)",
    "where x != 3\ntrace by t, u\nproperty case: forall p, q: G (lower(p.x) == lower(q.x) -> p.y <= q.y)",
    "scope a {\ntrace by t\nproperty case: exists p: F p.x == p.y\n}\n\
     scope b {\ntrace by x\nproperty other: exists p, q: p != q & p.y == q.y\n}",
];
/// Only its model reads `y`.
const WITH_MODEL: &str = "trace by t\nmodel m learned {\nstate y\nagent a sees y\n}\nproperty case: forall p, q: G (p.x == q.x)\n\
     property reach on m: <<a>> F (y == 1)";

/// Null, or one of so many values: short and long texts, and numbers that do and do not fit in a cell.
fn value(rng: &mut Rng, choices: u32) -> Value {
    let number = rng.u32(..choices);
    let prefix = ["", "k", "A longer text ", "900719925474099"][number as usize % 4];
    if rng.u8(..40) == 0 { Value::Null } else { Value::parse(&format!("{prefix}{number}")) }
}

fn random_records(rng: &mut Rng) -> Vec<Record> {
    let fields = [("t", 30), ("u", 3), ("x", 90), ("y", 90)];
    (0..200).map(|_| fields.map(|(name, choices)| (name, value(rng, choices))).to_vec()).collect()
}

fn outcome(mut session: Session) -> String {
    session.finish();
    let traces: Vec<_> = session.monitor.saved_traces().collect();
    format!("{traces:#?} {:#?} {:#?}", session.monitor.verdicts(), session.findings)
}

#[test]
fn waves_give_the_same_traces_and_findings_on_any_number_of_threads() {
    let crews = [1, 2, 5].map(Crew::new);
    let mut waves = 0;
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let text = SPECS[seed as usize % SPECS.len()];
        let records = random_records(&mut rng);
        let (batch_size, wave_size) = (rng.usize(1..20), rng.usize(1..6));

        let mut one_by_one = Session::new(text, super::options(2));
        records.chunks(batch_size).for_each(|batch| _ = one_by_one.push(batch));
        let expected = outcome(one_by_one);
        for crew in &crews {
            let mut session = Session::new(text, Options { crew: crew.clone(), ..super::options(2) });
            for wave in records.chunks(batch_size * wave_size) {
                waves += usize::from(session.monitor.takes_waves());
                session.push_wave(wave.chunks(batch_size));
            }
            assert!(outcome(session) == expected, "seed {seed} on {} threads", crew.threads());
        }
    }
    assert!(waves > 500, "only {waves} waves");
}

#[test]
fn echoes_change_no_trace_and_no_finding() {
    let mut echoes = 0;
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let text = SPECS.get(rng.usize(..=SPECS.len())).unwrap_or(&WITH_MODEL);
        let mut record: Record = ["t", "u", "x", "y"].map(|name| (name, Value::Null)).to_vec();
        let mut records = Vec::new();
        for _ in 0..600 {
            // One field changes at a time, so the others repeat.
            record[rng.usize(..4)].1 = value(&mut rng, 12);
            records.push(record.clone());
        }
        let mut plain = Session::live(text);
        let mut echoed = Session::live(text);
        for batch in records.chunks(rng.usize(1..400)) {
            plain.push(batch);
            let mut prepared = echoed.prepare(batch);
            prepared.note_echoes();
            echoes += prepared.scopes[0].echoes.iter().filter(|&&is_echo| is_echo).count();
            echoed.monitor.push(prepared);
            echoed.findings.extend(echoed.monitor.take_findings());
        }
        assert!(outcome(echoed) == outcome(plain), "seed {seed}");
    }
    assert!(echoes > 10_000, "only {echoes} echoes");
}

#[test]
fn a_plain_program_gives_the_same_traces_and_findings_as_one_that_keeps_runs() {
    for seed in seeds(120) {
        let mut rng = Rng::with_seed(seed);
        let text = SPECS[seed as usize % SPECS.len()];
        let records = random_records(&mut rng);
        let options = super::options(rng.usize(..3));
        // A line that needs its trace makes shaping keep runs, even if it always holds.
        let with_runs = text.replace("\nproperty", "\nstart when true\nproperty");
        let mut sessions = [text, &with_runs].map(|text| Session::new(text, options.clone()));
        for batch in records.chunks(rng.usize(1..20)) {
            sessions.iter_mut().for_each(|session| _ = session.push(batch));
        }
        assert!(sessions[0].monitor.shapers[0].is_plain() && !sessions[1].monitor.shapers[0].is_plain());
        let [plain, by_runs] = sessions.map(|mut session| {
            session.finish();
            let traces: Vec<_> = session.monitor.saved_traces().collect();
            format!("{traces:#?} {:#?}", session.findings)
        });
        assert!(plain == by_runs, "seed {seed}");
    }
}
