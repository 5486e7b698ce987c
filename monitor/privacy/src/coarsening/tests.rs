use super::*;

/// The most groups under any choice that drops at most so many traces, found by trying all.
fn by_all_choices(rows: &[[Value; 3]], needed: usize, most_dropped: usize) -> usize {
    let column = |place: usize| -> Vec<Value> { rows.iter().map(|row| row[place].clone()).collect() };
    let on = |rung: &Rung, value: &Value| rung.of(Expr::Leaf(())).map(|expr| expr.evaluate(&|()| value.clone()));
    let mut most = 0;
    for first in ladder::ladder(&column(0), false) {
        for second in ladder::ladder(&column(1), false) {
            let mut groups: HashMap<_, Vec<&Value>> = HashMap::new();
            for row in rows {
                groups.entry((on(&first, &row[0]), on(&second, &row[1]))).or_default().push(&row[2]);
            }
            let (passing, failing): (Vec<_>, Vec<_>) =
                groups.into_values().partition(|labels| labels.iter().collect::<HashSet<_>>().len() >= needed);
            if failing.concat().len() <= most_dropped {
                most = most.max(passing.len());
            }
        }
    }
    most
}

#[test]
fn the_search_finds_what_trying_every_choice_does() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let by_label = seed % 2 == 0;
        let mut census = Census::new([false; 2].into_iter());
        let mut rows = Vec::new();
        for number in 0..random.u64(20..150) {
            let code = format!("N{}{}", random.u8(..3), random.u8(..4));
            let label = if by_label { random.u64(..4) } else { number };
            let row = [random.u64(18..90).into(), Value::parse(&code), label.into()];
            census.add(row[..2].iter().cloned(), Some(if by_label { row[2].clone() } else { Value::Null }), 2);
            rows.push(row);
        }
        let most_dropped = random.u64(..6);
        let found = census.coarsen(if by_label { Need::Labels(3) } else { Need::Partners(3) }, most_dropped);
        let expected = by_all_choices(&rows, 3, most_dropped as usize);
        assert_eq!(found.as_ref().map_or(1, |found| found.groups), expected.max(1) as u64, "seed {seed}");
        assert!(found.is_none_or(|found| found.smallest && found.dropped.events == 2 * found.dropped.traces));
    }
}
