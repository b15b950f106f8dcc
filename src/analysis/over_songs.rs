//! A regression of one value per song, with all that it was made from.

use std::sync::Arc;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::regress::{Design, Method, Regression, Resampling, SongValues, regress};
use crate::study::Study;

/// Columns are places among the `values`.
#[derive(Debug, Clone)]
pub struct Asked {
    pub values: Arc<SongValues>,
    pub target: usize,
    pub inputs: Vec<usize>,
    /// The rated columns of a chain.
    pub through: Vec<usize>,
    pub method: Method,
    pub resampling: Resampling,
}

#[derive(Debug, Clone)]
pub struct OverSongs {
    pub asked: Asked,
    pub design: Design,
    pub regression: Regression,
}

impl Asked {
    /// With the usual folds.
    pub fn new(
        study: &Study,
        values: Arc<SongValues>,
        target: usize,
        inputs: Vec<usize>,
        method: Method,
    ) -> Self {
        let resampling = Resampling {
            groups: study.groups_of(&values),
            ..Resampling::default()
        };
        Self {
            values,
            target,
            inputs,
            through: Vec::new(),
            method,
            resampling,
        }
    }

    pub fn target_name(&self) -> &str {
        &self.values.names[self.target]
    }

    pub fn answer(self, cancel: &Cancel) -> Result<OverSongs> {
        let design = self
            .values
            .design(self.target, &self.inputs, &self.through)?;
        let regression = regress(&design, self.method, &self.resampling, cancel)?;
        Ok(OverSongs {
            asked: self,
            design,
            regression,
        })
    }
}

impl OverSongs {
    /// Of each output on all the study's inputs.
    pub fn of_outputs(study: &Study, cancel: &Cancel) -> Result<Vec<Self>> {
        let (values, outputs) = (Arc::new(study.song_values()?), study.outputs.len());
        let inputs = Vec::from_iter(outputs..values.names.len());
        let method = Method::suited(values.songs.len(), inputs.len());
        (0..outputs)
            .map(|target| {
                Asked::new(study, values.clone(), target, inputs.clone(), method).answer(cancel)
            })
            .collect()
    }
}
