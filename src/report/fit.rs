//! What `affectid fit` prints.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::words::{self, count, number, percent, score};
use super::{Document, Report, Table, advice};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::model::{Centre, Family};
use crate::ratings::Ceiling;
use crate::series::stats::Z98;
use crate::validate::{self, Evaluation, Score, Tallies};
use crate::workspace::Study;

/// A JSON object with a value for each output.
pub(super) fn by_output<T: serde::Serialize>(outputs: &[String], value: impl Fn(usize) -> T) -> Value {
    Value::Object(
        outputs.iter().enumerate().map(|(output, name)| (name.clone(), json!(value(output)))).collect::<Map<_, _>>(),
    )
}

pub(super) fn scores_json(outputs: &[String], tallies: Option<&Tallies>) -> Value {
    by_output(outputs, |output| tallies.map_or(Score::default(), |tallies| tallies.score(output)))
}

/// A headline score with what it should be held against.
pub(super) struct Headline<'a> {
    pub tallies: Option<&'a Tallies>,
    pub no_inputs: Option<Tallies>,
    pub ceilings: &'a [Ceiling],
    pub centre: Centre,
}

impl Headline<'_> {
    fn ceiling(&self, output: usize) -> Option<f64> {
        self.ceilings.get(output)?.bound(self.centre == Centre::Song)
    }

    fn baseline(&self, output: usize) -> Option<f64> {
        self.no_inputs.as_ref()?.r2(output)
    }

    pub fn json(&self, outputs: &[String]) -> Value {
        by_output(
            outputs,
            |output| json!({ "interval": self.tallies.and_then(|tallies| tallies.interval(output).ok()), "no_inputs": self.baseline(output), "ceiling": self.ceiling(output) }),
        )
    }

    pub fn write(&self, document: &mut Document, outputs: &[String]) {
        let Some(tallies) = self.tallies else { return };
        let row = |(output, name): (usize, &String)| {
            let Score { r2, r2_within, rmse, r, ccc } = tallies.score(output);
            let context = [
                words::interval(tallies.interval(output).ok(), 3),
                score(self.baseline(output)),
                score(self.ceiling(output)),
            ];
            [
                vec![name.clone(), score(r2)],
                context.to_vec(),
                vec![score(r2_within), number(rmse), score(r), score(ccc)],
            ]
            .concat()
        };
        let header = ["output", "R²", "95% over songs", "no inputs", "ceiling", "R² within", "RMSE", "r", "CCC"];
        document.table(Table::new(1, header, outputs.iter().enumerate().map(row)));
        if let Some(reason) =
            (0..outputs.len()).find_map(|output| tallies.r2(output).and(tallies.interval(output).err()))
        {
            document.text(format!("Where there is no interval, {reason}."));
        }
        if (0..outputs.len()).any(|output| self.ceiling(output).is_none()) {
            document.text("A ceiling needs at least two raters of a song.");
        }
        if (0..outputs.len()).any(|output| tallies.r2(output).is_none()) {
            document.text("Ratings that never vary have no R².");
        }
    }
}

/// The final score, on the songs that were sealed.
pub fn sealed(tallies: &Tallies, evaluation: &Evaluation, ceilings: &[Ceiling]) -> Document {
    let (bench, centre) = (&evaluation.bench, evaluation.model.structure.centre);
    let mut document = Document::default();
    document.heading(format!("The seal is open: {}, blind simulation", count(tallies.songs.len(), "sealed song")));
    let headline =
        Headline { tallies: Some(tallies), no_inputs: Some(tallies.of_training_mean(bench)), ceilings, centre };
    headline.write(&mut document, &bench.data.outputs);
    document
}

pub struct Fit<'a> {
    pub name: &'a str,
    pub study: &'a Study,
    pub evaluation: &'a Evaluation,
    pub ceilings: &'a [Ceiling],
    pub load_time: Duration,
    /// The sealed songs' tallies, if the seal was opened.
    pub sealed: Option<Tallies>,
}

impl Fit<'_> {
    pub fn report(&self) -> Result<Report> {
        let (evaluation, outputs) = (self.evaluation, &self.study.outputs);
        let (model, data) = (&evaluation.model, &evaluation.bench.data);
        let (structure, fitted_start) = (&model.structure, evaluation.fitted_start().ok());
        let [held_out, training] = [&evaluation.held_out, &evaluation.training]
            .map(|simulated| simulated.as_ref().ok().map(|simulated| &simulated.tallies));
        let headline = Headline {
            tallies: held_out,
            no_inputs: evaluation.no_inputs(),
            ceilings: self.ceilings,
            centre: structure.centre,
        };
        let mut warnings = advice::warnings(evaluation);
        let collinear = evaluation.collinear_inputs(&Cancel::default())?;
        let pairs: Vec<String> =
            collinear.iter().take(6).map(|(a, b, r)| format!("{a} and {b} (r {})", score(*r))).collect();
        warnings.extend(
            (!pairs.is_empty()).then(|| {
                format!("nearly collinear, so their coefficients mean little one by one: {}", pairs.join("; "))
            }),
        );
        let (fpe, interpolated) = (evaluation.fpe(0), self.study.interpolated_share());

        let mut document = Document::default();
        document.text(format!(
            "Model {}: {}, {}, centre = \"{}\".",
            self.name,
            structure.family.name(),
            count(model.theta.len(), "parameter"),
            structure.centre.name()
        ));
        document.text(format!(
            "{}, {} at {} Hz, {} of ratings interpolated.",
            count(data.songs.len(), "song"),
            count(evaluation.samples(), "row"),
            data.rate,
            percent(interpolated)
        ));
        warnings.iter().for_each(|warning| document.text(format!("Warning: {warning}.")));
        document.heading(format!("Held-out songs, blind simulation of {}", words::centring(structure.centre)));
        evaluation
            .held_out
            .as_ref()
            .err()
            .into_iter()
            .for_each(|reason| document.text(format!("There is no held-out score: {reason}.")));
        headline.write(&mut document, outputs);
        if let Some(sealed) = &self.sealed {
            document.blocks.extend(self::sealed(sealed, evaluation, self.ceilings).blocks);
        } else if self.study.sealed_count() > 0 {
            document.text(format!(
                "Sealed and not used: {}. `--open-seal` scores them.",
                count(self.study.sealed_count(), "song")
            ));
        }
        let others =
            [("held out, start fitted to the song's ratings", fitted_start.as_ref()), ("training songs", training)];
        let other = |(label, tallies): (&str, Option<&Tallies>)| {
            Some([label.to_owned()].into_iter().chain(tallies?.all_r2().into_iter().map(score)).collect())
        };
        if training.is_some() {
            document.table(Table::new(
                1,
                ["R² that is not blind"].into_iter().chain(outputs.iter().map(String::as_str)),
                others.into_iter().filter_map(other),
            ));
        }
        let residuals = self.write_diagnostics(&mut document, fpe, interpolated);
        let coefficients = self.write_coefficients(&mut document);

        let mut scores = json!({
            "held_out": scores_json(outputs, held_out),
            "held_out_fitted_start": scores_json(outputs, fitted_start.as_ref()),
            "training": scores_json(outputs, training),
        });
        self.sealed.iter().for_each(|sealed| scores["sealed"] = scores_json(outputs, Some(sealed)));
        let json = json!({
            "model": {
                "name": self.name,
                "family": structure.family,
                "centre": structure.centre,
                "parameters": model.theta.len(),
                "stable": model.is_stable(),
                "converged": model.converged,
                "significant_share": model.significant_share(),
                "no_standard_errors": model.withheld.map(|reason| reason.to_string()),
                "poles": model.poles().iter().map(|pole| json!({ "re": pole.re, "im": pole.im })).collect::<Vec<_>>(),
                "noise_covariance": model.noise.column_iter().map(|column| column.iter().copied().collect()).collect::<Vec<Vec<f64>>>(),
                "coefficients": coefficients,
            },
            "songs": data.songs.len(),
            "samples": evaluation.samples(),
            "interpolated": interpolated,
            "fpe": fpe,
            "seconds": { "load": self.load_time.as_secs_f64(), "fit": evaluation.fit_time.as_secs_f64(), "validate": evaluation.validation_time.as_secs_f64() },
            "scores": scores,
            "context": headline.json(outputs),
            "no_held_out_score": evaluation.held_out.as_ref().err().map(ToString::to_string),
            "residuals": residuals,
            "warnings": warnings,
        });
        Ok(Report { document, json })
    }

    fn write_diagnostics(&self, document: &mut Document, fpe: Option<f64>, interpolated: f64) -> Value {
        let (evaluation, outputs) = (self.evaluation, &self.study.outputs);
        let model = &evaluation.model;
        document.heading("Diagnostics");
        document.text(format!(
            "FPE {}. Poles: {}.",
            fpe.map_or("needs more rows than parameters".to_owned(), number),
            advice::on_poles(model)
        ));
        let acfs: Vec<_> =
            (0..outputs.len()).map(|output| validate::autocorrelation(evaluation, output, None)).collect();
        for (output, (name, acf)) in outputs.iter().zip(&acfs).enumerate() {
            let p = words::p_value(acf.ljung_box.map(|test| test.1));
            let verdict = advice::on_autocorrelation(acf, model.structure.family);
            document.text(format!(
                "Residuals of {name}: {verdict} ({} of {} lags outside the 98% band, Ljung-Box p {p}).",
                acf.outside(),
                acf.lags.len()
            ));
            let leftover = validate::strongest_leftover(evaluation, output);
            leftover.into_iter().for_each(|(input, lag)| {
                document
                    .text(format!("For {name}, {}.", advice::on_leftover(&evaluation.bench.data.inputs[input], lag)))
            });
        }
        advice::on_interpolation(interpolated).into_iter().for_each(|note| document.text(format!("{note}.")));
        for (name, [changes, level]) in outputs.iter().zip(&model.ridges) {
            document.text(format!(
                "Ridge of {name}: {} on the changes, {} on the level.",
                words::significant(*changes, 2),
                words::significant(*level, 2)
            ));
        }
        by_output(outputs, |output| {
            let acf = &acfs[output];
            json!({ "acf": acf.values, "band": acf.band, "ljung_box": acf.ljung_box.map(|test| test.0), "p": acf.ljung_box.map(|test| test.1) })
        })
    }

    fn write_coefficients(&self, document: &mut Document) -> Vec<Value> {
        let (model, outputs) = (&self.evaluation.model, &self.study.outputs);
        let (terms, deviations) = (model.terms(outputs), model.deviations());
        let all = || {
            terms
                .iter()
                .zip(&model.theta)
                .zip(&deviations)
                .map(|((term, &value), &sd)| (term.output.map(|output| &outputs[output]), term, value, sd))
        };
        document.heading("Coefficients");
        let form = if model.structure.family == Family::Arx {
            "y[t] = Σ value · term[t - lag] + e[t], on centred signals"
        } else {
            "`--equations` shows how the terms combine"
        };
        match model.withheld {
            Some(reason) => document.text(format!("{form}. Standard errors and marks are withheld: {reason}.")),
            None => {
                let share = percent(model.significant_share());
                document.text(format!("{form}. * marks the {share} that are significant at 98%: beyond 2.33 sd."));
                if deviations.contains(&None) {
                    document.text("A coefficient has no sd where the data do not determine it.");
                }
            }
        }
        let rows = all().map(|(output, term, value, sd)| {
            let mark = if sd.is_some_and(|sd| value.abs() > Z98 * sd) { "*" } else { "" };
            vec![
                output.cloned().unwrap_or("state".to_owned()),
                term.name.clone(),
                term.lag.to_string(),
                words::significant(value, 6),
                words::significant(sd.unwrap_or(f64::NAN), 3),
                mark.to_owned(),
            ]
        });
        document.table(Table::new(2, ["output", "term", "lag", "value", "sd", ""], rows));
        all().map(|(output, term, value, sd)| json!({ "output": output, "term": term.name, "lag": term.lag, "value": value, "sd": sd })).collect()
    }
}
