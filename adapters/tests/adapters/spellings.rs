//! What a batch notes of its numbers' spellings, against a plain table of every spelling.

use std::collections::HashMap;

use hypermon_adapters::{Request, Source};
use hypermon_specs::{Input, Value};

/// Whether the notes say that two spellings became one value, and whether they did.
fn noted_and_true(name: &str, texts: &[String]) -> (bool, bool) {
    let lines: String = match name {
        "a.csv" => texts.iter().fold("a,b\n".into(), |lines, text| lines + &format!("\"{text}\",x\n")),
        _ => texts.iter().map(|text| format!("{{\"a\":{text},\"b\":\"x\"}}\n")).collect(),
    };
    let request = Request::new(&Input { identifiers: vec!["a".into()], ..Input::default() }, &["a".into()]);
    let batch = Source::from_bytes(name, lines.as_bytes()).open(&request).unwrap().next().unwrap().unwrap().decode();
    assert_eq!(batch.values.len(), texts.len());
    let mut first_spellings = HashMap::<&Value, &String>::new();
    let merged =
        batch.values.iter().zip(texts).any(|(value, text)| *first_spellings.entry(value).or_insert(text) != text);
    let mut noted = false;
    for (place, later) in batch.spellings.iter().enumerate() {
        let mut earlier = batch.spellings[..place].iter();
        noted |= earlier.any(|earlier| earlier.shape == later.shape && earlier.numbers.may_overlap(&later.numbers));
    }
    (noted, merged)
}

#[test]
fn the_notes_are_exact_for_short_numbers() {
    let mut merges = 0;
    for seed in 0..crate::rounds(200) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = || {
            let number = f64::from(random.i32(1..800) * random.choice([1, -1]).unwrap())
                / random.choice([1.0, 10.0, 100.0]).unwrap();
            match random.u8(..4) {
                0 => format!("{number:.2}"),
                1 => format!("{number:.3e}"),
                _ => number.to_string(),
            }
        };
        let texts: Vec<String> = (0..100).map(|_| text()).collect();
        for name in ["a.csv", "a.jsonl"] {
            let (noted, merged) = noted_and_true(name, &texts);
            assert_eq!(noted, merged, "{name}, seed {seed}");
            merges += u64::from(merged);
        }
    }
    assert!((1..2 * crate::rounds(200)).contains(&merges));
}

#[test]
fn any_number_of_values_in_one_format_raise_nothing() {
    let formats: [fn(u32) -> String; 3] = [
        |n| format!("{:.2}", f64::from(n) / 100.0),
        |n| format!("{:?}", f64::from(n) / 8.0),
        |n| if n < 1000 { n.to_string() } else { format!("{},{:03}", n / 1000, n % 1000) },
    ];
    for format in formats {
        assert_eq!(noted_and_true("a.csv", &(0..12_000).map(format).collect::<Vec<_>>()), (false, false));
    }
}
