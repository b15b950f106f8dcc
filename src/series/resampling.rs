//! Tests that set a statistic beside its values in random rearrangements of the data.

pub const DRAWS: usize = 999;

/// A statistic that grows with the evidence, as it is and in each draw.
#[derive(Debug, Clone)]
pub struct Test {
    pub observed: f64,
    pub drawn: Vec<f64>,
}

/// The p of `observed`.
pub fn share_reaching(drawn: &[f64], observed: f64) -> f64 {
    (1 + drawn.iter().filter(|&&value| value >= observed).count()) as f64 / (1 + DRAWS) as f64
}

impl Test {
    /// What a statistic must exceed to be significant at this level.
    pub fn critical(&self, level: f64) -> f64 {
        let mut falling = self.drawn.clone();
        falling.sort_by(|a, b| b.total_cmp(a));
        falling[(((1.0 - level) * (1 + DRAWS) as f64 + 1e-9) as usize).max(1) - 1]
    }

    pub fn p(&self) -> f64 {
        share_reaching(&self.drawn, self.observed)
    }
}

/// The p of each test among them all, by Westfall and Young's step-down: the chance of any false finding.
pub fn adjusted(tests: &[&Test]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..tests.len()).collect();
    order.sort_by(|&a, &b| tests[a].observed.total_cmp(&tests[b].observed));
    let (mut greatest, mut all) = (vec![0.0_f64; DRAWS], vec![0.0; tests.len()]);
    for &test in &order {
        for (greatest, value) in greatest.iter_mut().zip(&tests[test].drawn) {
            *greatest = greatest.max(*value);
        }
        all[test] = share_reaching(&greatest, tests[test].observed);
    }
    let mut before = 0.0_f64;
    for &test in order.iter().rev() {
        before = before.max(all[test]);
        all[test] = before;
    }
    all
}
