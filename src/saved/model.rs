//! The file of a fitted model. It holds all that is needed to apply it: feature settings, scaling and coefficients.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::known::{Identity, KnownSongs, Sketch};
use super::prior::PriorModel;
use crate::error::{Error, InFile, Result, fail, some_of};
use crate::model::{Bounds, Fitted, Scaling, Withheld};
use crate::regress::{Design, Regression};
use crate::series::linalg::Matrix;
use crate::series::stats::{extent, mean};
use crate::series::{Curves, Dataset, Music, Prior};
use crate::workspace::{ModelSpec, Provenance};
use crate::{features, store};

/// Format 1 has no bounds or digests, and does not say which inputs were the user's own columns.
const FORMAT: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedModel {
    format: u32,
    feature_version: u32,
    pub rate: f64,
    pub features: features::Settings,
    /// Inputs that are themselves the outputs of models.
    pub derived: Vec<DerivedInput>,
    /// Its curves are the last of the inputs.
    pub prior: Option<PriorModel>,
    pub inputs: Vec<SavedInput>,
    pub outputs: Vec<String>,
    /// The songs that it was fitted to.
    pub songs: Vec<String>,
    /// Of those songs' music and ratings, by which they are known under other names.
    #[serde(default)]
    pub digests: Vec<u64>,
    /// By song. They outlast cutting and encoding.
    #[serde(default)]
    sketches: Vec<Sketch>,
    body: Body,
    #[serde(skip)]
    known: OnceLock<Arc<KnownSongs>>,
    #[serde(skip)]
    fitted: OnceLock<Result<Option<Fitted>>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DerivedInput {
    pub name: String,
    pub output: usize,
    pub model: SavedModel,
}

/// What a model was fitted to.
pub struct Trained<'a> {
    pub rate: f64,
    pub features: &'a features::Settings,
    pub derived: &'a [DerivedInput],
    pub own_columns: &'a [String],
    pub priors: &'a [PriorModel],
    pub songs: Vec<String>,
    pub digests: Vec<u64>,
    pub sketches: Vec<Sketch>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedInput {
    pub name: String,
    /// Whether it was a column of the user's own. Neither that nor a measured feature may stand in for the other.
    own: Option<bool>,
    /// After any transform.
    mean: f64,
    sd: f64,
    /// Before any transform.
    least: f64,
    greatest: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Body {
    Dynamic {
        structure: Box<ModelSpec>,
        output_means: Vec<f64>,
        coefficients: Vec<f64>,
        /// Row by row.
        noise: Vec<f64>,
        /// The covariance factor.
        spread: Vec<Vec<f64>>,
        bounds: Option<Bounds>,
        held_out_band: Option<Vec<f64>>,
        /// Of the band.
        level: Option<f64>,
    },
    /// From `regress`: a weighted sum of the inputs, for a song or for each row.
    Linear { intercept: f64, weights: Vec<f64> },
}

impl SavedInput {
    fn new(name: &str, mean: f64, sd: f64, values: impl Iterator<Item = f64>) -> Self {
        let (least, greatest) = extent(values).unwrap_or_default();
        Self {
            name: name.to_owned(),
            own: None,
            mean,
            sd,
            least,
            greatest,
        }
    }
}

impl SavedModel {
    fn new(
        trained: Trained,
        mut inputs: Vec<SavedInput>,
        outputs: Vec<String>,
        body: Body,
    ) -> Self {
        for input in &mut inputs {
            input.own = Some(trained.own_columns.contains(&input.name));
        }
        let is_used =
            |derived: &&DerivedInput| inputs.iter().any(|input| input.name == derived.name);
        let is_prior = |prior: &&PriorModel| {
            prior
                .curves()
                .columns()
                .any(|curve| inputs.iter().any(|input| input.name == curve))
        };
        Self {
            prior: trained.priors.iter().find(is_prior).cloned(),
            sketches: trained.sketches,
            known: OnceLock::new(),
            fitted: OnceLock::new(),
            format: FORMAT,
            feature_version: features::VERSION,
            rate: trained.rate,
            features: trained.features.clone(),
            derived: trained.derived.iter().filter(is_used).cloned().collect(),
            inputs,
            outputs,
            songs: trained.songs,
            digests: trained.digests,
            body,
        }
    }

    pub fn dynamic(
        model: &Fitted,
        chosen: Option<Provenance>,
        data: &Dataset,
        trained: Trained,
    ) -> Self {
        let columns = data.columns();
        let input = |(index, input): (usize, &crate::model::Input)| {
            let column = columns.iter().position(|name| *name == input.name);
            let values = data
                .songs
                .iter()
                .flat_map(|song| column.map_or(&[][..], |column| &song.music.inputs[column]))
                .copied();
            SavedInput::new(
                &input.name,
                model.scaling.input_means[index],
                model.scaling.input_sds[index],
                values,
            )
        };
        let body = Body::Dynamic {
            structure: ModelSpec::of(&model.structure).chosen_by(chosen).into(),
            output_means: model.scaling.output_means.clone(),
            coefficients: model.theta.clone(),
            noise: model.noise.iter().copied().collect(),
            spread: model.covariance_factor.clone(),
            bounds: model.scaling.bounds.clone(),
            held_out_band: model.held_out_band.clone(),
            level: Some(model.level),
        };
        Self::new(
            trained,
            model
                .structure
                .inputs
                .iter()
                .enumerate()
                .map(input)
                .collect(),
            data.outputs.clone(),
            body,
        )
    }

    pub fn linear(
        regression: &Regression,
        design: &Design,
        target: &str,
        trained: Trained,
    ) -> Result<Self> {
        let Some((intercept, weights)) = regression.equation(design) else {
            fail!("only a direct ols or pls model can be saved")
        };
        let input = |(name, values): (&String, &Vec<f64>)| {
            SavedInput::new(name, mean(values), 0.0, values.iter().copied())
        };
        let inputs = design.names.iter().zip(&design.inputs).map(input).collect();
        Ok(Self::new(
            trained,
            inputs,
            vec![target.to_owned()],
            Body::Linear { intercept, weights },
        ))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        store::write(
            path,
            serde_json::to_string_pretty(self).in_file(path)? + "\n",
        )
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::read::text(path)?;
        let not_a_model = |cause: serde_json::Error| {
            Error::at_line(
                path,
                cause.line(),
                format!("is not a saved affectid model: {cause}"),
            )
        };
        let format =
            serde_json::from_str::<serde_json::Value>(&text).map_err(not_a_model)?["format"]
                .as_u64();
        if let Some(format) = format.filter(|&format| format > FORMAT.into()) {
            return Err(Error::in_file(
                path,
                format!(
                    "format {format} was written by a newer affectid; this one reads up to {FORMAT}"
                ),
            ));
        }
        let model: Self = serde_json::from_str(&text).map_err(not_a_model)?;
        model.check().in_file(path)?;
        Ok(model)
    }

    fn check(&self) -> Result<()> {
        crate::limits::check_rate(self.rate)?;
        self.features.check()?;
        if self
            .derived
            .iter()
            .any(|derived| derived.output >= derived.model.outputs.len())
        {
            fail!("a derived input names an output that its model does not have");
        }
        self.derived
            .iter()
            .try_for_each(|derived| derived.model.check())?;
        if let Some(PriorModel { models, .. }) = &self.prior {
            if !(1..=2).contains(&models.len())
                || models[0].outputs != models[models.len() - 1].outputs
            {
                fail!("its prior is damaged");
            }
            models.iter().try_for_each(|model| model.check())?;
        }
        match &self.body {
            Body::Linear { weights, .. }
                if weights.len() != self.inputs.len() || self.outputs.len() != 1 =>
            {
                fail!("its weights do not match its inputs")
            }
            _ => self.fitted().map(drop),
        }
    }

    pub fn input_names(&self) -> Vec<String> {
        self.inputs.iter().map(|input| input.name.clone()).collect()
    }

    /// The inputs that were the user's own columns, or those that were not.
    pub(super) fn inputs_from(&self, own: Option<bool>) -> Vec<String> {
        self.inputs
            .iter()
            .filter(|input| input.own == own)
            .map(|input| input.name.clone())
            .collect()
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self.body, Body::Dynamic { .. })
    }

    /// This model, and all those that it rests on.
    pub fn lineage(&self) -> Vec<&Self> {
        let derived = self.derived.iter().map(|derived| &derived.model);
        let priors = self
            .prior
            .iter()
            .flat_map(|prior| &prior.models)
            .map(|model| &**model);
        [self]
            .into_iter()
            .chain(derived.chain(priors).flat_map(Self::lineage))
            .collect()
    }

    /// Whether it was fitted to this song: by music, by ratings or by name.
    pub fn knows(&self, song: Identity) -> bool {
        let known = self
            .known
            .get_or_init(|| KnownSongs::new(&self.songs, &self.sketches).into());
        song.digests
            .iter()
            .any(|digest| self.digests.contains(digest))
            || !known.find(song).is_empty()
    }

    pub(super) fn scale_width(&self, output: usize) -> Option<f64> {
        let Body::Dynamic { bounds, .. } = &self.body else {
            return None;
        };
        Some(bounds.as_ref()?.outputs[output].scale.width()).filter(|&width| width > 0.0)
    }

    /// A dynamic model as other ratings would have made it.
    pub(super) fn with_coefficients(&self, means: &[f64], theta: &[f64]) -> Self {
        let mut model = Self {
            fitted: OnceLock::new(),
            ..self.clone()
        };
        if let Body::Dynamic {
            output_means,
            coefficients,
            ..
        } = &mut model.body
        {
            (*output_means, *coefficients) = (means.to_vec(), theta.to_vec());
        }
        model
    }

    pub fn version_warning(&self) -> Option<String> {
        let is_measured = |input: &SavedInput| {
            input.own != Some(true) && features::catalogue::find(&input.name).is_some()
        };
        let is_stale = |model: &&Self| {
            model.feature_version != features::VERSION && model.inputs.iter().any(is_measured)
        };
        self.lineage().into_iter().find(is_stale).map(|stale| {
            format!(
                "the model rests on features of version {}, and these are version {}; fit it again",
                stale.feature_version,
                features::VERSION
            )
        })
    }

    /// For songs whose columns are [`Self::input_names`]; none for a linear model.
    pub fn fitted(&self) -> Result<Option<&Fitted>> {
        let fitted = self.fitted.get_or_init(|| self.assemble());
        fitted.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    fn assemble(&self) -> Result<Option<Fitted>> {
        let Body::Dynamic {
            structure,
            output_means,
            coefficients,
            noise,
            spread,
            bounds,
            held_out_band,
            level,
        } = &self.body
        else {
            return Ok(None);
        };
        let (names, outputs) = (self.input_names(), self.outputs.len());
        if !(1..=crate::limits::OUTPUTS).contains(&outputs) {
            fail!("it must have from 1 to {} outputs", crate::limits::OUTPUTS);
        }
        let priors = Vec::from_iter(self.prior.iter().map(PriorModel::curves));
        let structure = structure.structure(&names, outputs, &priors)?.trimmed();
        let curves = structure.prior.iter().flat_map(Prior::columns);
        let is_whole = structure.inputs.len() + curves.count() == names.len()
            && output_means.len() == outputs
            && noise.len() == outputs * outputs;
        let is_bounded = bounds
            .iter()
            .all(|all| all.inputs.len() == names.len() && all.outputs.len() == outputs)
            && held_out_band.iter().all(|halves| halves.len() == outputs);
        if !is_whole
            || !is_bounded
            || spread
                .iter()
                .chain([coefficients])
                .any(|values| values.len() != structure.parameters())
        {
            fail!("its numbers do not match its structure");
        }
        let (input_means, input_sds) = self
            .inputs
            .iter()
            .map(|input| (input.mean, input.sd))
            .unzip();
        let scaling = Scaling {
            input_means,
            input_sds,
            output_means: output_means.clone(),
            bounds: bounds.clone(),
        };
        let mut model = Fitted::new(&structure, &names, self.rate, scaling, coefficients.clone())?;
        (model.noise, model.covariance_factor) = (
            Matrix::from_row_slice(outputs, outputs, noise),
            spread.clone(),
        );
        model.level = level
            .filter(|level| crate::limits::LEVEL.contains(level))
            .unwrap_or(model.level);
        model.held_out_band.clone_from(held_out_band);
        model.withheld = (spread.is_empty() && bounds.is_some()).then_some(Withheld::NoFormula);
        Ok(Some(model))
    }

    /// For music whose columns are [`Self::input_names`].
    pub fn predict(&self, music: &Music) -> Result<Curves> {
        let at = |row: usize| self.combine(|input| music.inputs[input].get(row).copied());
        match self.fitted()? {
            Some(model) => model.check_stable().map(|()| model.predict(music)),
            None => Ok(vec![(0..music.rows).filter_map(at).collect()]),
        }
    }

    /// A linear model's output for one value per input; an input without one takes its training mean.
    pub fn combine(&self, value: impl Fn(usize) -> Option<f64>) -> Option<f64> {
        let Body::Linear { intercept, weights } = &self.body else {
            return None;
        };
        Some(
            intercept
                + weights
                    .iter()
                    .enumerate()
                    .map(|(input, weight)| weight * value(input).unwrap_or(self.inputs[input].mean))
                    .sum::<f64>(),
        )
    }

    /// Why a prediction is doubtful, for a song with these `columns`: inputs that it lacks, and inputs
    /// that for a quarter of its rows lie more than a quarter of the training range outside it.
    pub fn doubts(&self, columns: &[&[f64]]) -> Vec<String> {
        let named = |is_doubtful: &dyn Fn(&SavedInput, &[f64]) -> bool| {
            self.inputs
                .iter()
                .zip(columns)
                .filter(|(input, column)| is_doubtful(input, column))
                .map(|(input, _)| input.name.as_str())
                .collect::<Vec<_>>()
        };
        // A prior keeps to bounds of its own.
        let curves = Vec::from_iter(
            self.prior
                .iter()
                .flat_map(|prior| Vec::from_iter(prior.curves().columns())),
        );
        let far = named(&|input, column| {
            let margin = (input.greatest - input.least) / 4.0;
            !curves.contains(&input.name)
                && 4 * column
                    .iter()
                    .filter(|&&value| {
                        value < input.least - margin || value > input.greatest + margin
                    })
                    .count()
                    > column.len()
        });
        let lists = [
            ("far outside the training range", far),
            (
                "missing, so taken at the training mean",
                named(&|_, column| column.is_empty()),
            ),
        ];
        lists
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(fault, names)| format!("{fault}: {}", some_of(&names)))
            .collect()
    }
}
