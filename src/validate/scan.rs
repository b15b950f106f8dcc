//! The thesis's scan: held-out fit against size over a grid of ARX orders and delays.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cross_validate::{InnerValidation, held_out_r2};
use super::scores::mean_r2;
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::model::families::polynomial::own_feedback;
use crate::model::{Family, FamilySpec, Fitted, FoldedData, Learner, Structure, Training};
use crate::series::stats::argmax;

/// The first and the last of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScanGrid {
    pub na: [usize; 2],
    pub nb: [usize; 2],
    pub nk: [usize; 2],
}

impl Default for ScanGrid {
    /// The thesis's grid.
    fn default() -> Self {
        Self {
            na: [1, 5],
            nb: [1, 5],
            nk: [0, 4],
        }
    }
}

#[derive(Debug, Clone)]
pub struct ScanPoint {
    pub na: usize,
    pub nb: usize,
    pub nk: usize,
    pub structure: Structure,
    /// Held out, by output; none for an unstable model.
    pub r2: Vec<Option<f64>>,
}

impl ScanGrid {
    pub fn size(self) -> usize {
        [self.na, self.nb, self.nk]
            .map(|[first, last]| (first..=last).count())
            .iter()
            .product()
    }

    /// Keeps the inputs and centring of `base`. As in the thesis, each output feeds back only on itself.
    fn points(self, base: &Structure) -> Vec<ScanPoint> {
        let (base, mut points) = (
            Structure {
                prior: None,
                ..base.as_family(Family::Arx).trimmed()
            },
            Vec::new(),
        );
        for na in self.na[0]..=self.na[1] {
            for nb in self.nb[0]..=self.nb[1] {
                for nk in self.nk[0]..=self.nk[1] {
                    let mut structure = base.clone();
                    if let FamilySpec::Arx(arx) = &mut structure.spec {
                        arx.na = own_feedback(base.outputs, na);
                    }
                    for link in structure.links_mut() {
                        (link.on, link.nb, link.nk) = (link.on && nb > 0, nb.max(1), nk);
                    }
                    points.push(ScanPoint {
                        na,
                        nb,
                        nk,
                        structure,
                        r2: Vec::new(),
                    });
                }
            }
        }
        points
    }
}

pub fn scan(
    folded: &FoldedData,
    base: &Structure,
    grid: ScanGrid,
    cancel: &Cancel,
    on_point: impl Fn() + Sync,
) -> Result<Vec<ScanPoint>> {
    if base.trimmed().inputs.is_empty() {
        fail!(
            "a scan varies a model's own inputs, and this one has none; name another with `--model`"
        );
    }
    let score = |point: ScanPoint| {
        let r2 = held_out_r2(folded, &point.structure, cancel)?;
        on_point();
        Ok(ScanPoint { r2, ..point })
    };
    grid.points(base).into_par_iter().map(score).collect()
}

pub fn best_point(points: &[ScanPoint]) -> Option<usize> {
    argmax(
        points
            .iter()
            .map(|point| mean_r2(&point.r2).unwrap_or(f64::NAN)),
    )
}

/// The learner that takes the best point of a scan of its training songs.
pub struct Scan<'a> {
    points: Vec<ScanPoint>,
    inner: InnerValidation<'a>,
}

impl<'a> Scan<'a> {
    pub fn new(folded: &'a FoldedData, base: &Structure, grid: ScanGrid) -> Self {
        Self {
            points: grid.points(base),
            inner: InnerValidation::new(folded),
        }
    }
}

impl Learner for Scan<'_> {
    fn fit(&self, training: Training, cancel: &Cancel) -> Result<Fitted> {
        let score = |point: &ScanPoint| {
            let r2 = self
                .inner
                .score(&point.structure, training, cancel)
                .map(|sums| sums.all_r2());
            ScanPoint {
                r2: r2.unwrap_or_default(),
                ..point.clone()
            }
        };
        let mut points: Vec<ScanPoint> = self.points.par_iter().map(score).collect();
        while let Some(best) = best_point(&points) {
            cancel.check()?;
            if let Ok(model) = self
                .inner
                .fit(&points.remove(best).structure, training, cancel)
            {
                return Ok(model);
            }
        }
        fail!("no point of the scan has a held-out score")
    }
}
