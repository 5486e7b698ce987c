//! Quantiles, bars and counts of texts, for classes that are shown side by side.

use std::cmp::Reverse;

use super::Scope;
use crate::histogram::Sorted;
use crate::names::ClassId;
use crate::population::{Group, Population};
use crate::summary::{Bar, Distribution, Quantiles, ValueCount};

const MOST_BARS: f64 = 48.0;

pub fn list(population: &Population, scope: &Scope, classes: &[ClassId]) -> Vec<Distribution> {
    let groups: Vec<(ClassId, &Group)> =
        classes.iter().filter_map(|class| Some((*class, scope.groups.get(class)?))).collect();
    let numbers: Vec<Sorted> = groups.iter().map(|(_, group)| group.numbers.sorted()).collect();
    let edges = if population.has_codes() { Vec::new() } else { edges(&numbers) };
    let describe = |(&(class, group), numbers): (&(ClassId, &Group), &Sorted)| Distribution {
        class: population.class_name(class),
        samples: group.samples,
        tested: scope.ruled_out_for(class).is_some(),
        quantiles: quantiles(numbers),
        histogram: bars(numbers, &edges),
        values: values(population, group, numbers),
    };
    groups.iter().zip(&numbers).map(describe).collect()
}

fn quantiles(numbers: &Sorted) -> Option<Quantiles> {
    Some(Quantiles {
        min: numbers.quantile(0.0)?,
        p5: numbers.quantile(0.05)?,
        p25: numbers.quantile(0.25)?,
        p50: numbers.quantile(0.5)?,
        p75: numbers.quantile(0.75)?,
        p95: numbers.quantile(0.95)?,
        p99: numbers.quantile(0.99)?,
        max: numbers.quantile(1.0)?,
    })
}

/// Round, evenly spaced edges that span all but the outliers of every class.
fn edges(classes: &[Sorted]) -> Vec<f64> {
    let low = classes.iter().filter_map(|numbers| numbers.quantile(0.005)).reduce(f64::min);
    let high = classes.iter().filter_map(|numbers| numbers.quantile(0.98)).reduce(f64::max);
    let (Some(low), Some(high)) = (low, high) else {
        return Vec::new();
    };
    let mut buckets = classes.iter().flat_map(|numbers| &numbers.buckets);
    // Bars narrower than 1 would leave gaps between whole numbers.
    let whole = buckets.all(|bucket| bucket.lowest.fract() == 0.0);
    let narrowest = if whole || low == high { 1.0 } else { 1e-300 };
    let least = ((high - low) / MOST_BARS).max(narrowest).max(high.abs() * 1e-12);
    let power = 10_f64.powf(least.log10().floor());
    let width =
        [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&width| width >= least).unwrap_or(10.0 * power);
    let first = (low / width).floor();
    let count = ((high / width).floor() - first) as u32 + 1;
    (0..=count).map(|place| (first + f64::from(place)) * width).collect()
}

fn bars(numbers: &Sorted, edges: &[f64]) -> Vec<Bar> {
    let mut bars = Vec::new();
    let mut counted = 0;
    for (place, edge) in edges.windows(2).enumerate() {
        let is_last = place + 2 == edges.len();
        let below = if is_last { numbers.count } else { numbers.count_below(edge[1]) }.round() as u64;
        bars.push(Bar { from: edge[0], to: edge[1], count: below - counted });
        counted = below;
    }
    bars
}

fn values(population: &Population, group: &Group, numbers: &Sorted) -> Vec<ValueCount> {
    let mut values: Vec<ValueCount> = Vec::new();
    for (bin, &count) in group.texts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let value = population.bin_name(bin);
        // The shared bins come last, and have one name.
        match values.last_mut() {
            Some(last) if last.value == value => last.count += count,
            _ => values.push(ValueCount { value, count }),
        }
    }
    for bucket in numbers.buckets.iter().filter(|_| population.has_codes()) {
        values.push(ValueCount { value: bucket.lowest.to_string(), count: bucket.count });
    }
    values.sort_by_key(|value| Reverse(value.count));
    values
}
