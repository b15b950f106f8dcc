//! The profile likelihood of one input's delay and time constant, with the other inputs taken out.

use std::ops::Range;

use super::process::Process;
use super::sample::{DEPENDENT, Dynamics, orthonormal, project_out};
use crate::series::linalg::dot;
use crate::series::stats::Span;

/// Time constants are tried between those of the grid where the fit is within this many variances of the best, until
/// neighbours differ by no more than the second number.
const NEAR: f64 = 12.0;
const RESOLUTION: f64 = 1.5;
const MAX_BISECTIONS: usize = 10;
/// The delays that are tried in one averaged row.
const FRACTIONS: usize = 8;
/// Noise-free ratings are fitted only this closely, as a share of their squares.
const ROUNDING: f64 = 1e-10;

#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub dynamics: Dynamics,
    pub gain: f64,
    /// Of the input's column, once the others are taken out.
    pub squares: f64,
}

impl Point {
    fn new(dynamics: Dynamics, column: &[f64], rest: &[f64]) -> Self {
        let squares = dot(column, column);
        let gain = if squares > 0.0 {
            dot(column, rest) / squares
        } else {
            0.0
        };
        Self {
            dynamics,
            gain,
            squares,
        }
    }

    /// The sum of squares that it explains.
    pub fn explained(&self) -> f64 {
        self.gain * self.gain * self.squares
    }
}

/// One input against the output, with the other inputs taken out of both.
pub(super) struct Partial<'a> {
    pub process: &'a Process<'a>,
    pub signal: &'a [f64],
    /// Orthonormal.
    pub others: Vec<Vec<f64>>,
    /// What they leave of the output.
    pub rest: Vec<f64>,
}

impl<'a> Partial<'a> {
    pub fn new(process: &'a Process, signal: &'a [f64], others: Vec<Vec<f64>>) -> Self {
        let (others, mut rest) = (orthonormal(others), process.target.clone());
        project_out(&mut rest, &others);
        Self {
            process,
            signal,
            others,
            rest,
        }
    }

    /// All 0 for a column that the others make up.
    fn own_part(&self, mut column: Vec<f64>) -> Vec<f64> {
        let before = dot(&column, &column);
        project_out(&mut column, &self.others);
        if dot(&column, &column) <= DEPENDENT * before {
            column.fill(0.0);
        }
        column
    }

    pub fn column(&self, dynamics: Dynamics) -> Vec<f64> {
        self.own_part(self.process.column(self.signal, dynamics))
    }

    /// The column of every point of the grid, time constant by time constant.
    pub fn grid(&self) -> impl Iterator<Item = (Dynamics, Vec<f64>)> {
        let sample = self.process.sample;
        self.process.taus.iter().flat_map(move |&tau| {
            let filtered = self.process.filtered(self.signal, tau);
            (0..=sample.max_delay).map(move |delay| {
                (
                    Dynamics::new(delay, tau),
                    self.own_part(sample.column(&filtered, delay)),
                )
            })
        })
    }
}

pub(super) struct Profile<'a> {
    pub partial: Partial<'a>,
    /// By delay, in order of their time constants.
    points: Vec<Vec<Point>>,
    /// The point of the grid that explains most if each song has a gain of its own, and how much that is.
    pub song_by_song: (Point, f64),
}

/// All that fits nearly as well as the best.
pub(super) struct Region {
    pub gain: Span,
    /// In seconds.
    pub delay: Span,
    pub half_time: Span,
}

impl<'a> Profile<'a> {
    pub fn new(partial: Partial<'a>) -> Self {
        let mut points = vec![Vec::new(); partial.process.sample.max_delay + 1];
        let (sample, mut song_by_song) = (partial.process.sample, None::<(Point, f64)>);
        for (dynamics, column) in partial.grid() {
            let point = Point::new(dynamics, &column, &partial.rest);
            let in_song = |(_, places): (usize, Range<usize>)| {
                Point::new(dynamics, &column[places.clone()], &partial.rest[places]).explained()
            };
            let explained = sample.songs().map(in_song).sum();
            if song_by_song.is_none_or(|(_, most)| explained > most) {
                song_by_song = Some((point, explained));
            }
            points[dynamics.delay].push(point);
        }
        let song_by_song = song_by_song.unwrap_or((points[0][0], 0.0));
        let mut profile = Self {
            partial,
            points,
            song_by_song,
        };
        profile.refine();
        if sample.rows_averaged > 1 && profile.best().explained() > NEAR * profile.variance() {
            profile.add_fractions();
            profile.refine();
        }
        profile
    }

    fn point(&self, dynamics: Dynamics) -> Point {
        Point::new(dynamics, &self.partial.column(dynamics), &self.partial.rest)
    }

    fn refine(&mut self) {
        for _ in 0..MAX_BISECTIONS {
            if !self.bisect() {
                break;
            }
        }
    }

    /// The true delay may lie between two averaged rows, and either of those would then get the gain wrong.
    fn add_fractions(&mut self) {
        let (best, process) = (self.best().dynamics.delay, self.partial.process);
        for delay in best.saturating_sub(1)..process.sample.max_delay.min(best + 1) {
            for fraction in (1..FRACTIONS).map(|part| part as f64 / FRACTIONS as f64) {
                let points = process
                    .taus
                    .iter()
                    .map(|&tau| {
                        self.point(Dynamics {
                            delay,
                            fraction,
                            tau,
                        })
                    })
                    .collect();
                self.points.push(points);
            }
        }
    }

    pub fn best(&self) -> Point {
        let better = |best: Point, next: Point| {
            if next.explained() > best.explained() {
                next
            } else {
                best
            }
        };
        self.points
            .iter()
            .flatten()
            .copied()
            .fold(self.points[0][0], better)
    }

    /// Of the whitened noise.
    pub fn variance(&self) -> f64 {
        let total = dot(&self.partial.rest, &self.partial.rest);
        (total - self.best().explained()).max(ROUNDING * total)
            / (self.partial.process.degrees_of_freedom() - 2.0).max(1.0)
    }

    /// Adds a time constant wherever the grid is too coarse for so clear an effect. Returns whether it added any.
    fn bisect(&mut self) -> bool {
        let (most, variance) = (self.best().explained(), self.variance());
        let mut wanted = Vec::new();
        for (row, points) in self
            .points
            .iter()
            .enumerate()
            .filter(|_| most > NEAR * variance)
        {
            let losses: Vec<f64> = points
                .iter()
                .map(|point| (most - point.explained()) / variance)
                .collect();
            for (place, pair) in points.windows(2).enumerate() {
                // A dip may hide between two points, as deep as their neighbours are steep.
                let around = &losses[place.saturating_sub(1)..losses.len().min(place + 3)];
                let (least, around) = (losses[place].min(losses[place + 1]), Span::of(around));
                let rise = if least <= around.low {
                    around.width()
                } else {
                    (losses[place] - losses[place + 1]).abs()
                };
                let depth = if least <= around.low { rise / 4.0 } else { 0.0 };
                if rise > RESOLUTION && least - depth < NEAR {
                    let tau = pair[0].dynamics.tau.midpoint(pair[1].dynamics.tau);
                    wanted.push((
                        row,
                        Dynamics {
                            tau,
                            ..pair[0].dynamics
                        },
                    ));
                }
            }
        }
        for &(row, dynamics) in &wanted {
            let point = self.point(dynamics);
            let points = &mut self.points[row];
            points.insert(
                points.partition_point(|other| other.dynamics.tau < dynamics.tau),
                point,
            );
        }
        !wanted.is_empty()
    }

    /// What explains no more than `slack` less than the best does. Once an effect is significant, its sign is settled.
    pub fn region(&self, slack: f64, is_significant: bool) -> Region {
        let (least, rate) = (
            self.best().explained() - slack,
            self.partial.process.sample.rate,
        );
        let gain = self.best().gain;
        let mut region = Region {
            gain: Span::default(),
            delay: Span::default(),
            half_time: Span::default(),
        };
        for point in self
            .points
            .iter()
            .flatten()
            .filter(|point| point.explained() >= least && point.squares > 0.0)
            .filter(|point| !is_significant || point.gain * gain > 0.0)
        {
            region.gain = region.gain.join(Span::about(
                point.gain,
                ((point.explained() - least) / point.squares).sqrt(),
            ));
            // Rows tell times apart only to within half a row.
            let [delay, half_time] = self
                .partial
                .process
                .sample
                .times(point.dynamics)
                .map(|time| Span::about(time, 0.5 / rate));
            (region.delay, region.half_time) =
                (region.delay.join(delay), region.half_time.join(half_time));
        }
        (region.delay.low, region.half_time.low) =
            (region.delay.low.max(0.0), region.half_time.low.max(0.0));
        region
    }
}
