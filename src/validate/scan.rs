//! The thesis's scan: held-out fit against size over a grid of ARX orders and delays.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::held_out_r2;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::{Bench, Family, Structure};

#[derive(Debug, Clone)]
pub struct ScanGrid {
    pub na: RangeInclusive<usize>,
    pub nb: RangeInclusive<usize>,
    pub nk: RangeInclusive<usize>,
}

impl Default for ScanGrid {
    fn default() -> Self {
        Self { na: 1..=5, nb: 1..=5, nk: 0..=4 }
    }
}

impl ScanGrid {
    pub fn points(&self) -> usize {
        [&self.na, &self.nb, &self.nk].map(|range| range.clone().count()).iter().product()
    }
}

#[derive(Debug, Clone)]
pub struct ScanPoint {
    /// `na`, `nb` and `nk`.
    pub orders: [usize; 3],
    pub structure: Structure,
    /// Held out, by output; none for an unstable model.
    pub r2: Vec<Option<f64>>,
}

/// Keeps the inputs and centring of `base`. As in the thesis, each output feeds back only on itself.
pub fn scan(
    bench: &Bench,
    base: &Structure,
    grid: &ScanGrid,
    cancel: &Cancel,
    on_point: impl Fn() + Sync,
) -> Result<Vec<ScanPoint>> {
    let base = if base.family == Family::Arx { base.clone() } else { base.as_family(Family::Arx) };
    let of_na = |na: usize| grid.nb.clone().flat_map(move |nb| grid.nk.clone().map(move |nk| [na, nb, nk]));
    let point = |orders: [usize; 3]| {
        let mut structure = Structure { na: Structure::own_feedback(base.outputs(), orders[0]), ..base.clone() };
        structure
            .inputs
            .iter_mut()
            .flat_map(|input| &mut input.links)
            .for_each(|link| (link.nb, link.nk) = (orders[1], orders[2]));
        let r2 = held_out_r2(bench, &structure, cancel)?;
        on_point();
        Ok(ScanPoint { orders, structure, r2 })
    };
    grid.na.clone().flat_map(of_na).collect::<Vec<_>>().into_par_iter().map(point).collect()
}
