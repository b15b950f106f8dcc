//! Fits `lags` by two ridge regressions: first the changes, then the songs' levels.

use std::collections::HashMap;
use std::sync::Arc;

use super::changes::Changes;
use super::form::{Kind, LagsModel};
use super::impression::Summary;
use super::prior::{self, CurveLevels};
use super::ridge::LevelRegression;
use super::screen::Screen;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::limits;
use crate::model::bounds::{MARGIN, Scaling};
use crate::model::family::{Estimate, Estimator, Model, Tuned};
use crate::model::folded::{BySong, Column, Preparation, Training};
use crate::model::inputs::Source;
use crate::model::keys::Ridge;
use crate::series::linalg::add_scaled;
use crate::series::stats::{Paired, Span, finite};
use crate::series::{FoldSet, Folds, MEGABYTE, Memo, Recording};

pub(super) const RIDGE: &str = "ridge";
pub(super) const LEVEL_RIDGE: &str = "level_ridge";

/// The r² between the settled response and the songs' levels over which the one takes over from the impressions.
/// Tuned on VGMIDI, DEAM and simulated systems.
const CARRY_FROM: f64 = 0.6;
const CARRY_FULLY_FROM: f64 = 0.9;
/// Few songs line up by chance, so what r² leaves is multiplied by exp(this/(songs − 2)). Tuned on small draws.
const CARRY_DOUBT: f64 = 4.0;

#[derive(Debug, Clone, Copy)]
struct ColumnMeans {
    over_music: f64,
    over_rated: f64,
}

/// What all fits to one data set share.
struct Shared {
    column_means: Memo<Column, BySong<ColumnMeans>>,
    /// Of the songs of a training set, under its scaling.
    summaries: Memo<(Source, FoldSet), Arc<[Summary]>>,
}

impl Default for Shared {
    fn default() -> Self {
        let summaries = Memo::new(160 * MEGABYTE, |songs: &Arc<[Summary]>| {
            size_of_val(&**songs)
        });
        Self {
            column_means: Memo::new(64 * MEGABYTE, BySong::bytes),
            summaries,
        }
    }
}

/// The regression of the changes on some of the inputs.
struct Prepared {
    changes: Changes,
    /// By column of the changes; none without a level.
    column_means: Vec<BySong<ColumnMeans>>,
}

enum Inputs {
    All(Arc<Prepared>),
    Screened(Screen),
}

pub(super) struct LagsEstimator {
    form: LagsModel,
    sources: Vec<Source>,
    ridge: Ridge,
    level_ridge: Ridge,
    inputs: Inputs,
    shared: Arc<Shared>,
}

impl Prepared {
    fn new(
        form: &LagsModel,
        sources: &[Source],
        kept: &[bool],
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Self> {
        let changes = Changes::new(form, sources, kept, data, cancel)?;
        let shared = data.cache::<Shared>();
        let means = |&column: &Column| {
            let of_song = |song: &Recording| {
                let mut values = vec![0.0; song.music.rows];
                column.write(&mut values, song, form.rate, None);
                ColumnMeans {
                    over_music: song.music.mean_of(&values),
                    over_rated: song.mean_of(&values),
                }
            };
            shared.column_means.get(column, || data.by_song(of_song))
        };
        let column_means = changes
            .columns
            .iter()
            .filter(|_| form.has_level)
            .map(means)
            .collect();
        Ok(Self {
            changes,
            column_means,
        })
    }
}

impl LagsEstimator {
    pub fn new(
        form: LagsModel,
        ridge: Ridge,
        level_ridge: Ridge,
        sources: &[Source],
        data: Preparation,
        cancel: &Cancel,
    ) -> Result<Self> {
        let inputs = if limits::is_too_wide(sources.len(), || form.parameters()) {
            Inputs::Screened(Screen::new(sources, form.rate, data, cancel)?)
        } else {
            Inputs::All(
                Prepared::new(&form, sources, &vec![true; sources.len()], data, cancel)?.into(),
            )
        };
        Ok(Self {
            form,
            sources: sources.to_vec(),
            ridge,
            level_ridge,
            inputs,
            shared: data.cache(),
        })
    }

    fn prepared(&self, training: Training, cancel: &Cancel) -> Result<Arc<Prepared>> {
        match &self.inputs {
            Inputs::All(prepared) => Ok(prepared.clone()),
            Inputs::Screened(screen) => {
                let kept = screen.kept(&self.form, training);
                Prepared::new(
                    &self.form,
                    &self.sources,
                    &kept,
                    training.preparation(),
                    cancel,
                )
                .map(Arc::new)
            }
        }
    }

    /// By input and training song. It also bounds each input's impression by their range.
    fn summaries(&self, training: Training, scaling: &mut Scaling) -> Vec<Arc<[Summary]>> {
        let of_input = |(input, &source): (usize, &Source)| {
            let of_song = |song: &Arc<Recording>| {
                Summary::of(
                    &source.of(&song.music, self.form.rate),
                    &song.music,
                    scaling,
                    input,
                )
            };
            self.shared.summaries.get((source, training.folds()), || {
                training.songs().map(of_song).collect()
            })
        };
        let summaries: Vec<Arc<[Summary]>> =
            self.sources.iter().enumerate().map(of_input).collect();
        for (bounds, songs) in scaling
            .bounds
            .iter_mut()
            .flat_map(|all| &mut all.inputs)
            .zip(&summaries)
        {
            // 0 stands for a song that lacks the input.
            bounds.impressions = Span::of(&impressions(songs))
                .widened(MARGIN)
                .join(Span::about(0.0, 0.0));
        }
        summaries
    }

    /// By training song: its level, and what the lags with these `weights` would settle at. A level is the mean over
    /// the whole music, so the changes account for any part that was not rated.
    fn levels(
        &self,
        prepared: &Prepared,
        training: Training,
        output: usize,
        weights: &[f64],
        summaries: &[Arc<[Summary]>],
    ) -> (Vec<f64>, Vec<f64>) {
        let mut levels: Vec<f64> = training
            .songs()
            .map(|song| song.mean_of(&song.outputs[output]))
            .collect();
        let mut settled = vec![0.0; levels.len()];
        for (kind, column) in self.form.kinds[output]
            .iter()
            .zip(&prepared.changes.column_of[output])
        {
            let Some(column) = *column else { continue };
            for (song, means) in prepared.column_means[column].of(training).enumerate() {
                levels[song] += weights[column] * (means.over_music - means.over_rated);
                if let Kind::Lagged { input, .. } = *kind {
                    settled[song] +=
                        weights[column] * (means.over_music + summaries[input][song].offset);
                }
            }
        }
        (levels, settled)
    }
}

impl Estimator for LagsEstimator {
    fn estimate(
        &self,
        training: Training,
        mut scaling: Scaling,
        given: &[Tuned],
        cancel: &Cancel,
    ) -> Result<Estimate> {
        let prepared = self.prepared(training, cancel)?;
        let widths = self
            .form
            .prior
            .as_ref()
            .map_or(&[][..], |prior| &prior.widths);
        let first_curve = self.sources.len() - widths.len();
        for bounds in scaling
            .bounds
            .iter_mut()
            .flat_map(|all| &mut all.inputs[first_curve..])
        {
            prior::unbind(bounds);
        }
        let summaries = if self.form.has_level {
            self.summaries(training, &mut scaling)
        } else {
            Vec::new()
        };
        let curves: Vec<CurveLevels> = summaries
            .iter()
            .skip(first_curve)
            .zip(widths)
            .map(|(songs, width)| CurveLevels::new(songs, width.map(|width| *width)))
            .collect();
        let units = Folds::units(training.songs().map(|song| song.group.as_deref()))
            .into_iter()
            .max()
            .map_or(0, |last| last + 1);
        let (mut theta, mut tuned, mut regressions) = (Vec::new(), Vec::new(), HashMap::new());
        for (output, kinds) in self.form.kinds.iter().enumerate() {
            let given_or = |key: &str, own: Ridge| {
                let given = given
                    .iter()
                    .find(|given| given.output == output && given.key == key);
                given.map_or(own, |given| Ridge::Fixed(given.value.into()))
            };
            let ridge = match given_or(RIDGE, self.ridge) {
                Ridge::Fixed(weight) => *weight,
                Ridge::Auto => prepared.changes.choose_ridge(training, output, cancel),
            };
            cancel.check()?;
            let weights = prepared.changes.solve(training, ridge, output);
            theta.extend(
                prepared.changes.column_of[output]
                    .iter()
                    .map(|column| column.map_or(0.0, |c| weights[c])),
            );
            tuned.push(Tuned {
                output,
                key: RIDGE,
                value: ridge,
            });
            if !self.form.has_level {
                continue;
            }

            let (mut levels, settled) =
                self.levels(&prepared, training, output, &weights, &summaries);
            let carry = carry(&settled, &levels);
            add_scaled(&mut levels, -carry, &settled);
            let mut usual_gains = vec![0.0; curves.len()];
            if let Some(own) = prepared.changes.own_curves[output] {
                let bounds = scaling.bounds.as_ref().map(|all| all.outputs[output]);
                usual_gains[own] = (1.0 - carry) * curves[own].usual_gain(&levels, bounds);
                add_scaled(&mut levels, -usual_gains[own], &curves[own].values);
            }
            let inputs = kinds.iter().filter_map(|kind| {
                if let Kind::Impression { input } = *kind {
                    Some(input)
                } else {
                    None
                }
            });
            let regression = regressions
                .entry(inputs.collect::<Vec<_>>())
                .or_insert_with_key(|inputs| {
                    LevelRegression::new(
                        &curves,
                        inputs
                            .iter()
                            .map(|&input| impressions(&summaries[input]))
                            .collect(),
                        units,
                    )
                });
            let mut level = regression.solve(&levels, given_or(LEVEL_RIDGE, self.level_ridge));
            add_scaled(&mut level.weights[..curves.len()], 1.0, &usual_gains);
            theta.push(carry);
            theta.extend(level.weights);
            scaling.output_means[output] = level.intercept;
            tuned.push(Tuned {
                output,
                key: LEVEL_RIDGE,
                value: level.ridge,
            });
        }
        Ok(Estimate {
            theta,
            scaling,
            errors: None,
            converged: true,
            tuned,
        })
    }
}

fn impressions(songs: &[Summary]) -> Vec<f64> {
    songs.iter().map(|song| song.impression).collect()
}

/// How much of the settled response shows in the songs' levels, from 0 to 1. It takes over from the impressions only
/// where the levels really are the changes writ large.
fn carry(settled: &[f64], levels: &[f64]) -> f64 {
    let pairs = Paired::of_slices(settled, levels);
    let doubt = (CARRY_DOUBT / (pairs.count - 2.0).max(0.5)).exp();
    let trust = pairs.r().map_or(0.0, |r| {
        ((1.0 - doubt * (1.0 - r * r) - CARRY_FROM) / (CARRY_FULLY_FROM - CARRY_FROM))
            .clamp(0.0, 1.0)
    });
    finite(trust * pairs.xy / pairs.xx)
        .unwrap_or(0.0)
        .clamp(0.0, 1.0)
}
