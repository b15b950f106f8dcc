//! Inputs that cannot be told apart.

use super::sample::Sample;
use crate::series::linalg::{add_scaled, dot};

/// Beyond this correlation, each of two inputs has under a fifth of its variance to itself.
const ALIKE: f64 = 0.9;

/// A signal whose effect is estimated in place of its `members`.
pub(super) struct Subject {
    pub members: Vec<usize>,
    /// Those that fall as the first rises.
    pub reversed: Vec<usize>,
    pub signal: Vec<f64>,
}

/// Each input, and then each group of inputs that a chain of high correlations links.
pub(super) fn subjects(sample: &Sample) -> Vec<Subject> {
    let alone = |(input, signal): (usize, &Vec<f64>)| Subject {
        members: vec![input],
        reversed: Vec::new(),
        signal: signal.clone(),
    };
    let mut subjects: Vec<Subject> = sample.inputs.iter().enumerate().map(alone).collect();
    let mut ungrouped: Vec<usize> = (0..sample.inputs.len()).collect();
    while !ungrouped.is_empty() {
        let (mut members, mut next) = (vec![ungrouped.remove(0)], 0);
        while let Some(&member) = members.get(next) {
            members.extend(ungrouped.extract_if(.., |other| {
                sample.correlations[member][*other].abs() > ALIKE
            }));
            next += 1;
        }
        if members.len() > 1 {
            subjects.push(together(members, sample));
        }
    }
    subjects
}

/// Their mean, each in the direction of the first, scaled to one standard deviation.
fn together(members: Vec<usize>, sample: &Sample) -> Subject {
    let (first, with_first) = (&sample.inputs[members[0]], &sample.correlations[members[0]]);
    let mut sum = vec![0.0; first.len()];
    for &member in &members {
        add_scaled(
            &mut sum,
            with_first[member].signum(),
            &sample.inputs[member],
        );
    }
    let scale = (dot(first, first) / dot(&sum, &sum)).sqrt();
    Subject {
        reversed: members
            .iter()
            .copied()
            .filter(|&member| with_first[member] < 0.0)
            .collect(),
        members,
        signal: sum.iter().map(|value| scale * value).collect(),
    }
}
