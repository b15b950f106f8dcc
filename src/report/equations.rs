//! A model written out, so that no convention of signs or delays has to be guessed.

use super::words::significant;
use crate::model::{Centre, Family, Fitted, Term};

fn at(name: &str, lag: usize) -> String {
    if lag == 0 { format!("{name}[t]") } else { format!("{name}[t-{lag}]") }
}

/// `left = …`, with one term to a line.
fn equation(left: &str, terms: impl Iterator<Item = (f64, String)>, last: Option<&str>) -> Vec<String> {
    let signed = terms.map(|(value, name)| {
        format!("  {} {:<10} {name}", if value < 0.0 { '-' } else { '+' }, significant(value.abs(), 4))
    });
    [format!("{left} =")].into_iter().chain(signed).chain(last.map(|last| format!("  + {last}"))).collect()
}

pub fn lines(model: &Fitted, outputs: &[String]) -> Vec<String> {
    let terms: Vec<(Term, f64)> = model.terms(outputs).into_iter().zip(model.theta.iter().copied()).collect();
    let family = model.structure.family;
    let mut lines = vec![match (family, model.structure.centre) {
        (Family::Lags, _) => {
            "u~3s is u less its mean in the song, through a lag of 3 s; start~3s is exp(-t/3 s).".to_owned()
        }
        (_, Centre::Global) => "Every signal is taken less its mean over the training songs.".to_owned(),
        (_, Centre::Song) => "Every signal is taken less its mean in the song.".to_owned(),
    }];
    if family == Family::Ss {
        lines.extend(state_space(model, outputs));
        return lines;
    }
    for (output, name) in outputs.iter().enumerate() {
        let own = |keep: &dyn Fn(&Term) -> bool| {
            terms
                .iter()
                .filter(|(term, _)| term.output == Some(output) && keep(term))
                .cloned()
                .collect::<Vec<_>>()
                .into_iter()
        };
        let is_noise = |term: &Term| term.input.is_none() && ["noise", "disturbance"].contains(&term.name.as_str());
        let lagged = |(term, value): (Term, f64), alias: &str| {
            let name = match term.name.as_str() {
                name if term.input.is_some() => name,
                "noise" => "e",
                "disturbance" => "v",
                name => Some(alias).filter(|alias| !alias.is_empty()).unwrap_or(name),
            };
            (value, at(name, term.lag))
        };
        lines.push(String::new());
        match family {
            Family::Arx | Family::Armax => {
                lines.extend(equation(&at(name, 0), own(&|_| true).map(|term| lagged(term, "")), Some("e[t]")))
            }
            Family::Lags => {
                let is_level = |term: &Term| term.name.ends_with("~level");
                lines.push(format!("{} = level + change[t] - mean(change)", at(name, 0)));
                lines.extend(equation("change[t]", own(&|term| !is_level(term)).map(|term| lagged(term, "")), None));
                let level = [(model.scaling.output_means[output], String::new())]
                    .into_iter()
                    .chain(own(&is_level).map(|(term, value)| (value, term.name)));
                lines.extend(if model.structure.centre == Centre::Global {
                    equation("level", level, None)
                } else {
                    vec!["level = the song's mean rating".to_owned()]
                });
            }
            _ => {
                let disturbance = if family == Family::Schubert { "the running sum of v" } else { "v[t]" };
                lines.push(format!("{} = w[t] + {disturbance}", at(name, 0)));
                lines.extend(equation("w[t]", own(&|term| !is_noise(term)).map(|term| lagged(term, "w")), None));
                lines.extend(equation("v[t]", own(&is_noise).map(|term| lagged(term, "")), Some("e[t]")));
            }
        }
    }
    lines
}

fn state_space(model: &Fitted, outputs: &[String]) -> Vec<String> {
    let (system, gains) = (model.modes(), model.noise_system().b);
    let state = |state: usize| format!("x{}", state + 1);
    let states = |matrix: &crate::series::linalg::Matrix, row: usize, lag: usize| {
        (0..matrix.ncols()).map(|j| (matrix[(row, j)], at(&state(j), lag))).collect::<Vec<_>>()
    };
    let inputs = |matrix: &crate::series::linalg::Matrix, row: usize, least_lag: usize| {
        model
            .structure
            .inputs
            .iter()
            .enumerate()
            .map(|(j, input)| (matrix[(row, j)], at(&input.label(), input.links[0].nk.max(least_lag))))
            .collect::<Vec<_>>()
    };
    let used = |terms: Vec<(f64, String)>| terms.into_iter().filter(|term| term.0 != 0.0);
    let mut lines = Vec::new();
    for row in 0..system.a.nrows() {
        let errors = outputs
            .iter()
            .enumerate()
            .map(|(output, name)| (gains[(row, output)], at(&format!("e_{name}"), 1)))
            .collect();
        lines.push(String::new());
        lines.extend(equation(
            &at(&state(row), 0),
            used([states(&system.a, row, 1), inputs(&system.b, row, 1), errors].concat()),
            None,
        ));
    }
    for (row, name) in outputs.iter().enumerate() {
        lines.push(String::new());
        lines.extend(equation(
            &at(name, 0),
            used([states(&system.c, row, 0), inputs(&system.d, row, 0)].concat()),
            Some(&format!("e_{name}[t]")),
        ));
    }
    lines
}
