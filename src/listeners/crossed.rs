//! The mixed model with crossed effects, value = mean + listener + song + error, by restricted maximum likelihood.
//!
//! Henderson's equations have a diagonal block for each factor. The larger one is absorbed, so the cost is linear in it.

use crate::series::linalg::{Cholesky, Matrix, dot};

/// The search for the logarithm of σ²(error) / σ²(factor) covers ± this, to within the second number.
const REACH: f64 = 14.0;
const TOLERANCE: f64 = 2e-4;
/// The two factors hardly interact, so they are searched in turn.
const SWEEPS: usize = 3;
/// A penalty that only settles what the data leave open.
const FAINT: f64 = 1e-7;

#[derive(Debug, Clone, Copy)]
pub struct Cell {
    pub rater: usize,
    pub song: usize,
    pub value: f64,
    /// The error's variance is inversely proportional to this.
    pub weight: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Songs {
    Random,
    /// Each has a free value, which also takes up any error that its listeners share.
    Fixed,
}

#[derive(Debug, Clone)]
pub struct Crossed {
    /// With fixed songs, the weighted mean of their values.
    pub mean: f64,
    /// Of the listeners, of random songs, and of the error in a cell of average weight.
    pub variances: [f64; 3],
    /// By listener: the best linear unbiased prediction, and the variance of its error.
    pub raters: Vec<(f64, f64)>,
}

struct Equations {
    /// For each level of the larger factor: `(level of the smaller, weight, value)`.
    absorbed: Vec<Vec<(usize, f64, f64)>>,
    /// Levels of the smaller factor. The mean comes after them.
    kept: usize,
    /// Which of listeners (0) and songs (1) is absorbed.
    larger: usize,
    songs: Songs,
    /// Taken from every value, so that squares do not cancel.
    origin: f64,
}

struct Solution {
    factor: Cholesky,
    kept: Vec<f64>,
    /// The penalised sum of squares.
    squares: f64,
    ln_determinant: f64,
}

impl Equations {
    fn new(cells: &[Cell], raters: usize, songs: Songs) -> Self {
        let sizes = [
            raters,
            cells.iter().map(|cell| cell.song + 1).max().unwrap_or(0),
        ];
        let (larger, total) = (
            usize::from(sizes[1] > sizes[0]),
            cells.iter().map(|cell| cell.weight).sum::<f64>(),
        );
        let origin = cells
            .iter()
            .map(|cell| cell.weight * cell.value)
            .sum::<f64>()
            / total;
        let mut absorbed = vec![Vec::new(); sizes[larger]];
        for cell in cells {
            let levels = [cell.rater, cell.song];
            absorbed[levels[larger]].push((
                levels[1 - larger],
                cell.weight * cells.len() as f64 / total,
                cell.value - origin,
            ));
        }
        Self {
            absorbed,
            kept: sizes[1 - larger],
            larger,
            songs,
            origin,
        }
    }

    /// A level's own diagonal and right side, and its row in the kept columns.
    fn row(
        &self,
        cells: &[(usize, f64, f64)],
        penalties: [f64; 2],
    ) -> (f64, f64, Vec<(usize, f64)>) {
        let weight: f64 = cells.iter().map(|cell| cell.1).sum();
        let mean = (self.songs == Songs::Random).then_some((self.kept, weight));
        let row = cells
            .iter()
            .map(|cell| (cell.0, cell.1))
            .chain(mean)
            .collect();
        (
            weight + penalties[self.larger],
            cells.iter().map(|cell| cell.1 * cell.2).sum(),
            row,
        )
    }

    fn solve(&self, penalties: [f64; 2]) -> Solution {
        let (mean, size) = (
            self.kept,
            self.kept + usize::from(self.songs == Songs::Random),
        );
        let (mut matrix, mut right) = (Matrix::zeros(size, size), vec![0.0; size]);
        let (mut squares, mut ln_determinant) = (0.0, 0.0);
        for level in 0..self.kept {
            matrix[(level, level)] = penalties[1 - self.larger];
        }
        for cells in &self.absorbed {
            for &(level, weight, value) in cells {
                let own = [level, mean];
                for &a in &own[..=size - mean] {
                    right[a] += weight * value;
                    own[..=size - mean]
                        .iter()
                        .for_each(|&b| matrix[(a, b)] += weight);
                }
                squares += weight * value * value;
            }
            let (diagonal, sum, row) = self.row(cells, penalties);
            for &(b, second) in &row {
                let share = second / diagonal;
                right[b] -= share * sum;
                row.iter()
                    .for_each(|&(a, first)| matrix[(a, b)] -= share * first);
            }
            squares -= sum * sum / diagonal;
            ln_determinant += diagonal.ln();
        }
        let factor = Cholesky::new(matrix);
        let kept = factor.solve(&right);
        Solution {
            squares: (squares - dot(&kept, &right)).max(f64::MIN_POSITIVE),
            ln_determinant: ln_determinant + factor.ln_determinant(),
            factor,
            kept,
        }
    }

    /// The values of the listeners and of the songs, each with its error's variance in units of the cells'.
    fn effects(&self, solution: &Solution, penalties: [f64; 2]) -> [Vec<(f64, f64)>; 2] {
        let inverse = solution.factor.inverse();
        let of_absorbed = |cells: &Vec<_>| {
            let (diagonal, sum, row) = self.row(cells, penalties);
            let taken: f64 = row
                .iter()
                .map(|&(a, weight)| weight * solution.kept[a])
                .sum();
            let pairs = row
                .iter()
                .flat_map(|a| row.iter().map(|b| a.1 * b.1 * inverse[(a.0, b.0)]));
            (
                (sum - taken) / diagonal,
                (1.0 + pairs.sum::<f64>() / diagonal) / diagonal,
            )
        };
        let mut effects = [
            self.absorbed.iter().map(of_absorbed).collect(),
            Vec::from_iter(
                (0..self.kept).map(|level| (solution.kept[level], inverse[(level, level)])),
            ),
        ];
        effects.rotate_left(self.larger);
        effects
    }
}

/// By golden section.
fn minimum(function: impl Fn(f64) -> f64) -> f64 {
    let share = (3.0 - 5_f64.sqrt()) / 2.0;
    let (mut near, mut far) = (-REACH, REACH);
    let mut best = near + share * (far - near);
    let mut least = function(best);
    while (far - near).abs() > TOLERANCE {
        let next = best + share * (far - best);
        let value = function(next);
        if value < least {
            (near, best, least) = (best, next, value);
        } else {
            (near, far) = (next, near);
        }
    }
    best
}

fn distinct(cells: &[Cell], level: fn(&Cell) -> usize) -> usize {
    std::collections::HashSet::<usize>::from_iter(cells.iter().map(level)).len()
}

impl Crossed {
    /// None unless listeners rated the same songs, and more than one each.
    pub fn fit(cells: &[Cell], raters: usize, songs: Songs) -> Option<Self> {
        let counts = [
            distinct(cells, |cell| cell.rater),
            distinct(cells, |cell| cell.song),
        ];
        if counts[0] < 2 || counts[1] < 2 || cells.len() < counts[0] + counts[1] + 2 {
            return None;
        }
        let equations = Equations::new(cells, raters, songs);
        let (factors, fixed, sweeps) = if songs == Songs::Random {
            (2, 1, SWEEPS)
        } else {
            (1, counts[1], 1)
        };
        let freedom = (cells.len() - fixed) as f64;
        let mut levels = [equations.absorbed.len(), equations.kept];
        levels.rotate_left(equations.larger);
        let mut penalties = [1.0, FAINT * FAINT];
        for factor in (0..factors).rev().cycle().take(factors * sweeps) {
            let deviance = |logarithm: f64| {
                let mut tried = penalties;
                tried[factor] = logarithm.exp();
                let solution = equations.solve(tried);
                freedom * solution.squares.ln() + solution.ln_determinant
                    - levels[factor] as f64 * logarithm
            };
            penalties[factor] = minimum(deviance).exp();
        }
        let solution = equations.solve(penalties);
        let (error, [of_raters, of_songs]) = (
            solution.squares / freedom,
            equations.effects(&solution, penalties),
        );
        let of_fixed = || {
            cells
                .iter()
                .map(|cell| cell.weight * of_songs[cell.song].0)
                .sum::<f64>()
                / cells.iter().map(|cell| cell.weight).sum::<f64>()
        };
        // The search ends at its bound where the estimate is 0.
        let variance = |penalty: f64| {
            if penalty.ln() > REACH - 1.0 {
                0.0
            } else {
                error / penalty
            }
        };
        Some(Self {
            mean: equations.origin
                + solution
                    .kept
                    .get(equations.kept)
                    .copied()
                    .unwrap_or_else(of_fixed),
            variances: [
                variance(penalties[0]),
                if songs == Songs::Random {
                    variance(penalties[1])
                } else {
                    0.0
                },
                error,
            ],
            raters: of_raters
                .iter()
                .map(|&(value, variance)| (value, variance * error))
                .collect(),
        })
    }
}

/// By listener: how far they lie from the others on the same songs, by least squares and so unshrunk. NaN for one who
/// shares no song.
pub(super) fn deviations(cells: &[Cell], raters: usize) -> Vec<f64> {
    let (mut all, mut company) = (
        vec![f64::NAN; raters],
        std::collections::HashMap::<usize, usize>::new(),
    );
    for cell in cells {
        *company.entry(cell.song).or_default() += 1;
    }
    if !cells.is_empty() {
        let (equations, penalties) = (
            Equations::new(cells, raters, Songs::Fixed),
            [10.0 * FAINT, FAINT * FAINT],
        );
        let [effects, _] = equations.effects(&equations.solve(penalties), penalties);
        for cell in cells.iter().filter(|cell| company[&cell.song] > 1) {
            all[cell.rater] = effects[cell.rater].0;
        }
    }
    all
}
