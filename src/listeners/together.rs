//! All that the ratings alone say of the listeners.

use rayon::prelude::*;

use super::activity::{Activity, Moment};
use super::audience::Audience;
use super::clusters::Clusters;
use super::habits::{Habits, lags};
use super::reliability::Reliability;
use crate::cancel::Cancel;
use crate::error::{Result, fail};
use crate::limits;

/// Of one song and one output.
#[derive(Debug, Clone)]
pub struct Piece {
    pub song: usize,
    pub output: usize,
    pub reliability: Reliability,
    pub activity: Option<Activity>,
}

#[derive(Debug, Clone)]
pub struct Together {
    pub audience: Audience,
    /// By output.
    pub habits: Vec<Habits>,
    /// By listener, in seconds behind the others.
    pub lags: Vec<Option<f64>>,
    pub clusters: Clusters,
    pub pieces: Vec<Piece>,
}

impl Together {
    pub fn new(audience: Audience, seed: u64, cancel: &Cancel) -> Result<Self> {
        if audience
            .songs
            .iter()
            .all(|(_, panel)| panel.raters.len() < 2)
        {
            fail!("no song has more than one rater, so there are no listeners to compare");
        } else if audience.raters.len().min(audience.songs.len()) > limits::CROSSED {
            fail!(
                "listeners and songs cannot both be more than {}; take a subset with `--raters`",
                limits::CROSSED
            );
        }
        let piece = |(song, output): (usize, usize)| {
            cancel.check()?;
            Ok(Piece {
                song,
                output,
                reliability: Reliability::new(&audience, song, output),
                activity: Activity::new(&audience, song, output, seed),
            })
        };
        let (pieces, clusters) = rayon::join(
            || {
                audience
                    .pairs()
                    .into_par_iter()
                    .map(piece)
                    .collect::<Result<_>>()
            },
            || Clusters::new(&audience, seed),
        );
        Ok(Self {
            pieces: pieces?,
            habits: (0..audience.outputs())
                .into_par_iter()
                .map(|output| Habits::new(&audience, output))
                .collect(),
            lags: lags(&audience),
            clusters,
            audience,
        })
    }

    pub fn moments(&self) -> impl Iterator<Item = (&Piece, &Moment)> {
        self.pieces.iter().flat_map(|piece| {
            piece
                .activity
                .iter()
                .flat_map(|activity| &activity.moments)
                .map(move |moment| (piece, moment))
        })
    }
}
