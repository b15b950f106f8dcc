//! Named columns with one value per song, and the standardised design that is drawn from them.

use crate::error::{Error, Result, fail, unknown};
use crate::series::Name;
use crate::series::stats::{Paired, mean, variance};

#[derive(Debug, Clone, Default)]
pub struct SongValues {
    pub songs: Vec<String>,
    pub names: Vec<String>,
    /// NaN where a song has no value.
    pub columns: Vec<Vec<f64>>,
}

pub fn significance_marks(p: Option<f64>) -> &'static str {
    match p {
        Some(p) if p < 0.001 => "***",
        Some(p) if p < 0.01 => "**",
        Some(p) if p < 0.05 => "*",
        _ => "",
    }
}

impl SongValues {
    pub fn find(&self, name: &str) -> Result<usize> {
        Name::position(name, &self.names)
            .ok_or_else(|| Error::new(unknown("column", name, &self.names)))
    }

    pub fn push(&mut self, name: &str, values: Vec<f64>) {
        self.names.push(name.to_owned());
        self.columns.push(values);
    }

    /// Each pair over the songs that have both.
    pub fn correlations(&self, columns: &[usize]) -> Vec<Vec<Paired>> {
        columns
            .iter()
            .map(|&a| {
                columns
                    .iter()
                    .map(|&b| Paired::of_slices(&self.columns[a], &self.columns[b]))
                    .collect()
            })
            .collect()
    }

    /// Leaves out the songs that miss any value. With `links`, the inputs predict those and they predict the target.
    pub fn design(&self, target: usize, inputs: &[usize], links: &[usize]) -> Result<Design> {
        if inputs.contains(&target) || links.contains(&target) {
            fail!(
                "`{}` cannot be both the target and an input",
                self.names[target]
            );
        }
        if inputs.is_empty() {
            fail!("there is no input to regress `{}` on", self.names[target]);
        }
        let is_complete = |&song: &usize| {
            inputs
                .iter()
                .chain(links)
                .chain([&target])
                .all(|&column| self.columns[column][song].is_finite())
        };
        let songs: Vec<usize> = (0..self.songs.len()).filter(is_complete).collect();
        if songs.len() < 4 {
            fail!(
                "only {} of {} songs have every value; a regression needs at least four",
                songs.len(),
                self.songs.len()
            );
        }
        let of = |&column: &usize| {
            songs
                .iter()
                .map(|&song| self.columns[column][song])
                .collect::<Vec<f64>>()
        };
        let design = Design {
            names: inputs
                .iter()
                .map(|&input| self.names[input].clone())
                .collect(),
            inputs: inputs.iter().map(of).collect(),
            links: links
                .iter()
                .map(|link| (self.names[*link].clone(), of(link)))
                .collect(),
            target: of(&target),
            songs,
        };
        if Scale::of(&design.target).sd == 0.0 {
            fail!("`{}` is the same for every song", self.names[target]);
        }
        Ok(design)
    }
}

#[derive(Debug, Clone)]
pub struct Design {
    pub names: Vec<String>,
    pub inputs: Vec<Vec<f64>>,
    /// The rated columns in the middle of a chain.
    pub links: Vec<(String, Vec<f64>)>,
    pub target: Vec<f64>,
    /// Each row's place among the table's songs.
    pub songs: Vec<usize>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Scale {
    pub mean: f64,
    /// Dividing by the count; 0 for a constant.
    pub sd: f64,
}

impl Scale {
    pub fn of(values: &[f64]) -> Self {
        let (mean, count) = (mean(values), values.len() as f64);
        let sd = (variance(values) * (count - 1.0) / count).sqrt();
        Self {
            mean,
            sd: if sd > 1e-13 * mean.abs() { sd } else { 0.0 },
        }
    }

    pub fn standardise(self, value: f64) -> f64 {
        if self.sd == 0.0 {
            0.0
        } else {
            (value - self.mean) / self.sd
        }
    }
}

/// Training and test rows, both standardised by the training rows alone.
pub(super) struct Split {
    pub inputs: Vec<Vec<f64>>,
    pub target: Vec<f64>,
    pub test_inputs: Vec<Vec<f64>>,
    pub target_scale: Scale,
}

impl Split {
    pub fn new(inputs: &[Vec<f64>], target: &[f64], training: &[usize], test: &[usize]) -> Self {
        let scaled = |column: &[f64]| {
            let scale = Scale::of(&training.iter().map(|&row| column[row]).collect::<Vec<_>>());
            (
                scale,
                [training, test].map(|rows| {
                    rows.iter()
                        .map(|&row| scale.standardise(column[row]))
                        .collect::<Vec<f64>>()
                }),
            )
        };
        let (inputs, test_inputs) = inputs
            .iter()
            .map(|column| <(_, _)>::from(scaled(column).1))
            .unzip();
        let (target_scale, [target, _]) = scaled(target);
        Self {
            inputs,
            target,
            test_inputs,
            target_scale,
        }
    }

    /// The standardised predictions for the test rows, from a weight per input.
    pub fn predict(&self, weights: &[f64]) -> Vec<f64> {
        let mut predictions = vec![0.0; self.test_inputs[0].len()];
        for (column, &weight) in self.test_inputs.iter().zip(weights) {
            crate::series::linalg::add_scaled(&mut predictions, weight, column);
        }
        predictions
    }
}
