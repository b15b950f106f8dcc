//! A study's data set in its folds, on which models are chosen and evaluated.

use std::sync::Arc;

use super::named::{Background, NamedModel, Origin};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::features::catalogue;
use crate::model::{Centre, Family, FoldedData, Structure};
use crate::series::{Dataset, MEGABYTE, Memo, Prior, Recording};
use crate::store::Cache;
use crate::study::Study;
use crate::validate::{self, Choices, Evaluation, Progress, Scan, ScanGrid, Search};
use crate::workspace::{Chooser, Inputs, ModelSpec, Provenance, digest, find_prior};

pub struct Modelling {
    pub folded: Arc<FoldedData>,
    cache: Cache,
    /// Searches and scans that have been run on these data, with how many structures each tried.
    choices: Memo<Procedure, (Choices, usize)>,
}

/// A way to choose a structure: a scan over `grid`, or else a search among the inputs of `base`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Procedure {
    base: Structure,
    grid: Option<ScanGrid>,
    max_inputs: Option<usize>,
}

/// What a search may choose from.
#[derive(Debug, Clone)]
pub struct Scope {
    pub inputs: Inputs,
    pub centre: Centre,
    pub prior: Option<String>,
    pub max_inputs: Option<usize>,
}

impl Modelling {
    pub fn of(study: &Study, cache: &Cache) -> Result<Self> {
        Ok(Self::new(study.dataset()?, cache))
    }

    fn new(data: Dataset, cache: &Cache) -> Self {
        let bytes = |(choices, _): &(Choices, usize)| {
            choices
                .without_fold
                .iter()
                .map(|chosen| size_of_val(&*chosen.inputs))
                .sum()
        };
        Self {
            folded: FoldedData::new(data),
            cache: cache.clone(),
            choices: Memo::new(16 * MEGABYTE, bytes),
        }
    }

    /// On the songs that share no group with this one.
    pub fn without(&self, song: &Recording) -> Self {
        let is_other = |other: &&Arc<Recording>| {
            other.name != song.name && (song.group.is_none() || other.group != song.group)
        };
        let data = &self.folded.data;
        Self::new(
            data.with_songs(data.songs.iter().filter(is_other).cloned().collect()),
            &self.cache,
        )
    }

    /// For a model as a search or a scan left it, the held-out simulations are the nested ones.
    pub fn evaluate(
        &self,
        model: &NamedModel,
        cancel: &Cancel,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<Evaluation> {
        let evaluation = validate::evaluate(&self.folded, &model.structure, cancel)?;
        match self.choices_behind(model, cancel, report) {
            Some(choices) => evaluation.nested(choices, cancel),
            None => Ok(evaluation),
        }
    }

    /// The model as it would have come about on these data.
    pub fn chosen_again(&self, model: &NamedModel, cancel: &Cancel) -> Result<NamedModel> {
        let mut model = model.clone();
        if let Some((choices, provenance)) = self
            .choices_behind(&model, cancel, &drop)
            .zip(model.provenance.as_mut())
        {
            model.structure = choices?.on_all;
            provenance.structure = digest(&model.structure);
        }
        Ok(model)
    }

    pub fn search(
        &self,
        name: &str,
        scope: Scope,
        before: &Background,
        cancel: &Cancel,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<NamedModel> {
        let (
            Choices {
                on_all: structure, ..
            },
            tried,
        ) = self.run(self.searching(&scope)?, cancel, report)?;
        let provenance = Provenance {
            prior: scope.prior,
            max_inputs: scope.max_inputs,
            ..before.provenance(scope.inputs, None, tried, &structure)
        };
        Ok(NamedModel {
            name: name.to_owned(),
            structure,
            provenance: Some(provenance),
        })
    }

    /// A search takes all the inputs but those that never vary, or that name a key or a pitch class.
    fn searching(&self, scope: &Scope) -> Result<Procedure> {
        let data = &self.folded.data;
        let mut names = scope.inputs.expand(&data.inputs)?;
        names.retain(|name| {
            let mut values = self.columns(name).flatten();
            let varies = values
                .next()
                .is_some_and(|first| values.any(|value| value != first));
            varies && catalogue::find(name).is_none_or(|feature| !feature.is_detail)
        });
        Ok(Procedure {
            base: Structure {
                centre: scope.centre,
                prior: scope
                    .prior
                    .as_ref()
                    .map(|name| find_prior(name, &data.priors))
                    .transpose()?,
                ..Structure::new(Family::Lags, &names, data.outputs.len())
            },
            grid: None,
            max_inputs: scope.max_inputs,
        })
    }

    /// Song by song.
    fn columns(&self, input: &str) -> impl Iterator<Item = &Vec<f64>> {
        let data = &self.folded.data;
        let column = data.columns().iter().position(|name| name == input);
        data.songs
            .iter()
            .filter_map(move |song| Some(&song.music.inputs[column?]))
    }

    /// None unless the model is as a search or a scan left it.
    fn choices_behind(
        &self,
        model: &NamedModel,
        cancel: &Cancel,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Option<Result<Choices>> {
        let (Origin::Chosen(by), Some(provenance)) = (model.origin(), &model.provenance) else {
            return None;
        };
        let procedure = match by {
            Chooser::Search => self.searching(&Scope {
                inputs: provenance.inputs.clone(),
                centre: model.structure.centre,
                prior: provenance.prior.clone(),
                max_inputs: provenance.max_inputs,
            }),
            Chooser::Scan => provenance
                .inputs
                .expand(&self.folded.data.inputs)
                .map(|names| {
                    let mut base = model.structure.trimmed();
                    if base.inputs.is_empty() {
                        base.inputs = Structure::new(Family::Arx, &names, base.outputs).inputs;
                    }
                    Procedure {
                        base,
                        grid: Some(provenance.grid.unwrap_or_default()),
                        max_inputs: None,
                    }
                }),
        };
        let choices = procedure
            .and_then(|procedure| self.run(procedure, cancel, report))
            .map(|(choices, _)| choices);
        Some(choices.map_err(|cause| {
            Error::new(format!(
                "the {} cannot be repeated on these data: {cause}",
                by.name()
            ))
        }))
    }

    fn run(
        &self,
        procedure: Procedure,
        cancel: &Cancel,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<(Choices, usize)> {
        self.choices.try_get(procedure.clone(), || {
            let (folded, key) = (self.folded.validation(), self.key(&procedure));
            if let Some(known) = self.load(key) {
                return Ok(known);
            }
            report(Progress::default());
            let (choices, tried) = match procedure.grid {
                Some(grid) => (
                    Choices::of(&Scan::new(folded, &procedure.base, grid), folded, cancel)?,
                    grid.size(),
                ),
                None => {
                    let search = Search::new(
                        folded,
                        &procedure.base,
                        procedure.max_inputs,
                        catalogue::kind_of,
                        report,
                    );
                    (Choices::of(&search, folded, cancel)?, search.tried())
                }
            };
            let specs: Vec<ModelSpec> = choices
                .without_fold
                .iter()
                .chain([&choices.on_all])
                .map(ModelSpec::of)
                .collect();
            self.cache
                .keep(key, &serde_json::json!((specs, tried)).to_string());
            Ok((choices, tried))
        })
    }

    fn load(&self, key: blake3::Hash) -> Option<(Choices, usize)> {
        let (specs, tried): (Vec<ModelSpec>, usize) =
            serde_json::from_str(&self.cache.load::<String>(key)?).ok()?;
        let data = &self.folded.data;
        let structure = |spec: &ModelSpec| {
            spec.structure(&data.inputs, data.outputs.len(), &data.priors)
                .ok()
        };
        let mut without_fold: Vec<Structure> =
            specs.iter().map(structure).collect::<Option<_>>()?;
        Some((
            Choices {
                on_all: without_fold.pop()?,
                without_fold,
            },
            tried,
        ))
    }

    /// Of the procedure, and of every number that it sees.
    fn key(&self, procedure: &Procedure) -> blake3::Hash {
        let (data, mut hasher) = (&self.folded.data, blake3::Hasher::new());
        let songs: Vec<_> = data
            .songs
            .iter()
            .map(|song| (song.music.heard_rows, song.raters, &song.ranges_rated))
            .collect();
        let settings = (
            env!("CARGO_PKG_VERSION"),
            procedure,
            data.rate,
            data.scale,
            &self.folded.validation().folds.of_song,
            songs,
        );
        hasher.update(format!("{settings:?}").as_bytes());
        let mut names = procedure.base.input_names();
        names.extend(procedure.base.prior.iter().flat_map(Prior::columns));
        let inputs = names.iter().flat_map(|name| self.columns(name));
        for column in inputs.chain(data.songs.iter().flat_map(|song| &song.outputs)) {
            let bytes: Vec<[u8; 8]> = column.iter().map(|value| value.to_le_bytes()).collect();
            hasher
                .update(&column.len().to_le_bytes())
                .update(bytes.as_flattened());
        }
        hasher.finalize()
    }
}
