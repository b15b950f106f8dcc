//! Finds a workspace's models by name.

use super::manifest::Workspace;
use super::model_spec::ModelSpec;
use super::presets;
use crate::error::{Error, Result, unknown};

impl Workspace {
    /// The named model or preset; without a name the first model, or else the `supplied` one.
    pub fn model(
        &self,
        name: Option<&str>,
        outputs: &[String],
        supplied: impl FnOnce() -> ModelSpec,
    ) -> Result<(String, ModelSpec)> {
        let models = &self.manifest.models;
        let Some(name) = name else {
            return Ok(models.first().map_or_else(
                || ("default".to_owned(), supplied()),
                |(name, spec)| (name.clone(), spec.clone()),
            ));
        };
        if let Some(spec) = models.get(name) {
            return Ok((name.to_owned(), spec.clone()));
        }
        match presets::names()
            .into_iter()
            .find(|preset| preset.eq_ignore_ascii_case(name))
        {
            Some(preset) => Ok((preset.clone(), presets::spec(&preset, outputs)?)),
            None if name == "default" => Ok((name.to_owned(), supplied())),
            None => Err(Error::in_file(
                &self.file.path,
                unknown(
                    "model",
                    name,
                    models.keys().cloned().chain(presets::names()),
                ),
            )),
        }
    }

    /// `name`, with a number added if a model has it already.
    pub fn unused_name(&self, name: &str) -> String {
        let mut names = [name.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{name}-{number}")));
        names
            .find(|name| !self.manifest.models.contains_key(name))
            .unwrap_or_default()
    }
}
