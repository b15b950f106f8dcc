//! How files become a model's inputs.

use super::known::Sketch;
use super::model::{DerivedInput, SavedModel, Trained};
use super::prior::PriorModel;
use crate::error::{Result, fail, unknown};
use crate::features::Settings;
use crate::series::Name;
use crate::workspace::Workspace;

/// How files become inputs.
#[derive(Debug, Clone)]
pub struct Recipe {
    pub rate: f64,
    pub settings: Settings,
    pub derived: Vec<DerivedInput>,
    pub priors: Vec<PriorModel>,
    /// The user's own columns. A song whose table lacks one lacks that input, even if a feature has its name.
    pub own_columns: Vec<String>,
    /// Features that a model was fitted to as measured. A user's column of such a name does not stand in for them.
    pub measured: Vec<String>,
    /// Whether recordings are fingerprinted too.
    pub identifies: bool,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            rate: 1.0,
            settings: Settings::default(),
            derived: Vec::new(),
            priors: Vec::new(),
            own_columns: Vec::new(),
            measured: Vec::new(),
            identifies: false,
        }
    }
}

impl DerivedInput {
    /// A model means what it did only on the features that it was fitted to, and a dynamic one only at their rate.
    fn check(&self, recipe: &Recipe) -> Result<()> {
        let (name, model) = (&self.name, &self.model);
        if model.features != recipe.settings {
            fail!("the model behind `{name}` was fitted with other [features] settings than these");
        }
        if model.is_dynamic() && model.rate != recipe.rate {
            fail!(
                "the model behind `{name}` runs at a `rate` of {}, not {}",
                model.rate,
                recipe.rate
            );
        }
        model
            .derived
            .iter()
            .try_for_each(|inner| inner.check(recipe))
    }
}

impl Recipe {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let manifest = &workspace.manifest;
        let mut recipe = Self {
            rate: manifest.rate,
            settings: manifest.features.clone(),
            ..Self::default()
        };
        for (name, derived) in &manifest.derived {
            let error = |cause: String| workspace.file.error(&["derived", name], cause);
            let model = SavedModel::read(&workspace.root.join(&derived.model))?;
            let wanted = derived.output.as_ref().unwrap_or(name);
            let only = (model.outputs.len() == 1 && derived.output.is_none()).then_some(0);
            let output = Name::position(wanted, &model.outputs)
                .or(only)
                .ok_or_else(|| error(unknown("output", wanted, &model.outputs)))?;
            let input = DerivedInput {
                name: name.clone(),
                output,
                model,
            };
            input
                .check(&recipe)
                .map_err(|cause| error(cause.to_string()))?;
            recipe.derived.push(input);
        }
        Ok(recipe)
    }

    /// Refuses a derived input that cannot be made at this rate and with these settings.
    pub fn check_derived(&self) -> Result<()> {
        self.derived
            .iter()
            .try_for_each(|derived| derived.check(self))
    }

    /// A line for each derived input or prior whose model is out of date.
    pub fn stale_inputs(&self) -> Vec<String> {
        let line = |derived: &DerivedInput| {
            Some(format!(
                "for `{}`, {}",
                derived.name,
                derived.model.version_warning()?
            ))
        };
        let of_prior = |prior: &PriorModel| {
            Some(format!(
                "for the prior `{}`, {}",
                prior.name,
                prior.models[0].version_warning()?
            ))
        };
        self.derived
            .iter()
            .filter_map(line)
            .chain(self.priors.iter().filter_map(of_prior))
            .collect()
    }

    pub fn of_model(model: &SavedModel) -> Self {
        let (own_columns, measured) = (
            model.inputs_from(Some(true)),
            model.inputs_from(Some(false)),
        );
        Self {
            rate: model.rate,
            settings: model.features.clone(),
            derived: model.derived.clone(),
            priors: Vec::from_iter(model.prior.clone()),
            own_columns,
            measured,
            identifies: false,
        }
    }

    /// What a model that was fitted by this recipe records, besides its numbers.
    pub fn trained(
        &self,
        songs: Vec<String>,
        digests: Vec<u64>,
        sketches: Vec<Sketch>,
    ) -> Trained<'_> {
        Trained {
            rate: self.rate,
            features: &self.settings,
            derived: &self.derived,
            own_columns: &self.own_columns,
            songs,
            digests,
            sketches,
            priors: &self.priors,
        }
    }
}
