//! The innovations form in a fixed basis: its parameters, simulation, matrices and equations.
//!
//! The states are the outputs and their predictions, (y₁[t], …, yₚ[t], y₁[t+1], …), less the direct terms.
//! That leaves n·(inputs + 2·outputs) free parameters besides D.

use crate::model::bounds::Scaling;
use crate::model::family::{Description, Equation, Model, Names, Term, at};
use crate::model::inputs::Wiring;
use crate::model::linear::{LinearModel, Predictor, System, Tap};
use crate::model::signals::Signals;
use crate::series::Curves;
use crate::series::filter::flush;
use crate::series::linalg::{Matrix, add_scaled};

/// What each pass multiplies A and K of an unstable start by. Any factor a little below 1 would do.
const SHRINKAGE: f64 = 0.9;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(super) enum Part {
    A,
    B,
    C,
    D,
    K,
}

#[derive(Debug, Clone)]
pub(super) struct Matrices {
    pub system: System,
    pub k: Matrix,
}

impl Matrices {
    fn part(&mut self, part: Part) -> &mut Matrix {
        match part {
            Part::A => &mut self.system.a,
            Part::B => &mut self.system.b,
            Part::C => &mut self.system.c,
            Part::D => &mut self.system.d,
            Part::K => &mut self.k,
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Innovations {
    pub order: usize,
    pub outputs: usize,
    /// `nk` of each input: 0 adds a direct term, and above 1 the input is delayed before it reaches B.
    pub delays: Vec<usize>,
    /// The part, row and column of each parameter.
    pub free: Vec<(Part, usize, usize)>,
}

pub(super) fn row_times(matrix: &Matrix, row: usize, vector: &[f64]) -> f64 {
    vector
        .iter()
        .enumerate()
        .map(|(column, value)| matrix[(row, column)] * value)
        .sum()
}

impl Innovations {
    pub fn new(
        order: usize,
        Wiring {
            inputs, outputs, ..
        }: Wiring,
    ) -> Self {
        let delays: Vec<usize> = inputs.iter().map(|input| input.links[0].nk).collect();
        let blocks = [
            (Part::A, order.saturating_sub(outputs)..order, order),
            (Part::B, 0..order, delays.len()),
            (Part::C, order.min(outputs)..outputs, order),
            (Part::D, 0..outputs, delays.len()),
            (Part::K, 0..order, outputs),
        ];
        let mut free = Vec::new();
        for (part, rows, width) in blocks {
            for row in rows {
                let columns = (0..width).filter(|&column| part != Part::D || delays[column] == 0);
                free.extend(columns.map(|column| (part, row, column)));
            }
        }
        Self {
            order,
            outputs,
            delays,
            free,
        }
    }

    /// B here takes the inputs after their extra delays.
    pub fn matrices(&self, theta: &[f64]) -> Matrices {
        let (n, p, m) = (self.order, self.outputs, self.delays.len());
        let a = Matrix::from_fn(n, n, |row, column| f64::from(column == row + p));
        let system = System {
            a,
            b: Matrix::zeros(n, m),
            c: Matrix::identity(p, n),
            d: Matrix::zeros(p, m),
        };
        let mut matrices = Matrices {
            system,
            k: Matrix::zeros(n, p),
        };
        for (&(part, row, column), &value) in self.free.iter().zip(theta) {
            matrices.part(part)[(row, column)] = value;
        }
        matrices
    }

    /// The parameters of a model given in any basis, made stable if it is not.
    pub fn theta(&self, Matrices { system, k }: Matrices) -> Vec<f64> {
        let responses: Vec<Matrix> = system.free_responses().take(self.order).collect();
        let basis = Matrix::from_fn(self.order, self.order, |row, column| {
            responses[row / self.outputs][(row % self.outputs, column)]
        });
        let inverse = basis
            .clone()
            .try_inverse()
            .unwrap_or_else(|| Matrix::zeros(self.order, self.order));
        let system = System {
            a: &basis * system.a * &inverse,
            b: &basis * system.b,
            c: system.c * inverse,
            d: system.d,
        };
        let mut matrices = Matrices {
            system,
            k: basis * k,
        };
        let mut theta: Vec<f64> = self
            .free
            .iter()
            .map(|&(part, row, column)| matrices.part(part)[(row, column)])
            .collect();
        if !theta.iter().all(|value| value.is_finite()) {
            theta.fill(0.0);
        }
        while !self.is_stable(&theta) {
            for ((part, ..), value) in self.free.iter().zip(&mut theta) {
                *value *= if matches!(part, Part::A | Part::K) {
                    SHRINKAGE
                } else {
                    1.0
                };
            }
        }
        theta
    }

    /// `matrix` times the delayed inputs, for every row.
    pub fn drive(&self, matrix: &Matrix, signals: &Signals) -> Curves {
        let mut drive = vec![vec![0.0; signals.rows()]; matrix.nrows()];
        for (target, row) in drive.iter_mut().zip(matrix.row_iter()) {
            for (input, &gain) in row.iter().enumerate().filter(|(_, gain)| **gain != 0.0) {
                let delay = self.delays[input].saturating_sub(1).min(signals.rows());
                add_scaled(&mut target[delay..], gain, signals.input(input));
            }
        }
        drive
    }
}

impl Model for Innovations {
    fn parameters(&self) -> usize {
        self.free.len()
    }

    fn terms(&self, names: Names) -> Vec<Term> {
        let term = |&(part, row, column): &(Part, usize, usize)| {
            let input = matches!(part, Part::B | Part::D).then_some(column);
            let source = input.map_or((column + 1).to_string(), |input| {
                names.inputs[input].clone()
            });
            let lag = match part {
                Part::B => self.delays[column].max(1),
                Part::A | Part::K => 1,
                Part::C | Part::D => 0,
            };
            let output = matches!(part, Part::C | Part::D).then_some(row);
            Term {
                output,
                name: format!("{part}[{},{source}]", row + 1),
                lag,
                input,
            }
        };
        self.free.iter().map(term).collect()
    }

    fn simulate(&self, theta: &[f64], signals: &Signals) -> Curves {
        let System { a, b, c, d } = self.matrices(theta).system;
        let (pushes, mut curves) = (self.drive(&b, signals), self.drive(&d, signals));
        let (mut state, mut next) = (vec![0.0; self.order], vec![0.0; self.order]);
        for row in 0..signals.rows() {
            for output in 0..self.outputs {
                curves[output][row] += row_times(&c, output, &state);
            }
            for i in 0..self.order {
                next[i] = flush(pushes[i][row] + row_times(&a, i, &state));
            }
            std::mem::swap(&mut state, &mut next);
        }
        curves
    }

    fn describe(&self, theta: &[f64], names: Names, _: &Scaling) -> Description {
        let Matrices {
            system: System { a, b, c, d },
            k,
        } = self.matrices(theta);
        let states = |lag| {
            (1..=self.order)
                .map(|state| at(&format!("x{state}"), lag))
                .collect::<Vec<_>>()
        };
        let errors = |lag| {
            names
                .outputs
                .iter()
                .map(|name| at(&format!("e_{name}"), lag))
                .collect::<Vec<_>>()
        };
        let inputs = |min_lag: usize| {
            names
                .inputs
                .iter()
                .zip(&self.delays)
                .map(|(name, &nk)| at(name, nk.max(min_lag)))
                .collect::<Vec<_>>()
        };
        let terms = |row: usize, parts: &[(&Matrix, Vec<String>)]| {
            let all = parts.iter().flat_map(|(matrix, names)| {
                (0..names.len()).map(|j| (matrix[(row, j)], names[j].clone()))
            });
            all.filter(|(value, _)| *value != 0.0).collect()
        };
        let mut equations = Vec::new();
        for (row, state) in states(0).into_iter().enumerate() {
            equations.push(vec![Equation::new(
                state,
                terms(row, &[(&a, states(1)), (&b, inputs(1)), (&k, errors(1))]),
                None,
            )]);
        }
        for (row, (name, error)) in names.outputs.iter().zip(errors(0)).enumerate() {
            equations.push(vec![Equation::new(
                at(name, 0),
                terms(row, &[(&c, states(0)), (&d, inputs(0))]),
                Some(&error),
            )]);
        }
        Description {
            equations,
            ..Description::default()
        }
    }

    fn linear(&self) -> Option<&dyn LinearModel> {
        Some(self)
    }
}

impl LinearModel for Innovations {
    fn modes(&self, theta: &[f64]) -> System {
        self.matrices(theta).system
    }

    fn system(&self, theta: &[f64]) -> System {
        let (mut system, mut taps) = (self.matrices(theta).system, Vec::new());
        for to in 0..self.order {
            for (from, delay) in self.delays.iter().enumerate() {
                taps.push(Tap {
                    to,
                    from,
                    lag: delay.saturating_sub(1),
                    value: system.b[(to, from)],
                });
            }
        }
        system.b.fill(0.0);
        system.with_delayed(&taps)
    }

    fn noise_system(&self, theta: &[f64]) -> System {
        let Matrices { system, k } = self.matrices(theta);
        System {
            b: k,
            d: Matrix::identity(self.outputs, self.outputs),
            ..system
        }
    }

    fn predictor(&self) -> Option<&dyn Predictor> {
        Some(self)
    }
}
