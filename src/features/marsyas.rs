//! Centroid, rolloff and flux of short frames, after Tzanetakis & Cook (2002).

use multiversion::multiversion;

use super::declared::{Declared, declare};
use super::rows::{Named, RowSums, deviation};
use super::stft::{Frame, SHORT};
use super::{Clock, vector};

pub fn declared() -> Vec<Declared> {
    vec![
        declare(
            "centroid_mean",
            "Hz",
            "the centre of gravity of the magnitude spectrum",
        )
        .thesis("MeanCentroid"),
        declare(
            "rolloff_mean",
            "Hz",
            "the frequency below which 85% of the magnitude lies",
        )
        .thesis("MeanRolloff"),
        declare(
            "flux_mean",
            "",
            "how fast the spectrum changes shape, 0 to 2",
        )
        .thesis("MeanFlux"),
        declare(
            "centroid_sd",
            "Hz",
            "how much the centroid varies within the row",
        )
        .thesis("StdCentroid"),
        declare(
            "rolloff_sd",
            "Hz",
            "how much the rolloff varies within the row",
        )
        .thesis("StdRolloff"),
        declare("flux_sd", "", "how much the flux varies within the row").thesis("StdFlux"),
    ]
}

/// Magnitudes of unit Euclidean length.
type Shape = [f32; SHORT.bins()];

pub struct MarsyasRows {
    frequencies: Vec<f32>,
    previous: Option<Shape>,
    sums: RowSums<6>,
}

impl MarsyasRows {
    pub fn new(rate: f64) -> Self {
        Self {
            frequencies: SHORT.frequencies(),
            previous: None,
            sums: RowSums::new(rate),
        }
    }

    pub fn add(&mut self, frame: &Frame) {
        if !frame.is_audible() {
            self.previous = None;
            return self.sums.add_silence(frame.time);
        }
        let [centroid, rolloff, flux] =
            measure(frame, &self.frequencies, &mut self.previous).map(f64::from);
        self.sums.add(
            frame.time,
            true,
            [
                centroid,
                rolloff,
                flux,
                centroid * centroid,
                rolloff * rolloff,
                flux * flux,
            ],
        );
    }

    pub fn finish(self, clock: Clock) -> Named {
        let names = [
            "centroid_mean",
            "rolloff_mean",
            "flux_mean",
            "centroid_sd",
            "rolloff_sd",
            "flux_sd",
        ];
        self.sums.tracks(clock, names, |row| {
            let means = row.means();
            std::array::from_fn(|i| {
                if i < 3 {
                    means[i]
                } else {
                    deviation(means[i - 3], means[i])
                }
            })
        })
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn measure(frame: &Frame, frequencies: &[f32], previous: &mut Option<Shape>) -> [f32; 3] {
    let mut shape: Shape = [0.0; SHORT.bins()];
    let scale = 1.0 / frame.total;
    for (magnitude, intensity) in shape.iter_mut().zip(frame.intensity) {
        *magnitude = (intensity * scale).sqrt();
    }
    let total = vector::sum(&shape);
    let flux = previous.as_ref().map_or(0.0, |previous| {
        vector::sum_pairs(&shape, previous, |now, then| (now - then).powi(2))
    });
    *previous = Some(shape);
    [
        vector::dot(&shape, frequencies) / total,
        frequencies[vector::reach(&shape, 0.85 * total)],
        flux,
    ]
}
