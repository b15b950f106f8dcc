//! All that is needed to repeat a report: the version, commands, settings, seeds and checksums.

use crate::analysis::{Asked, Dossier, NamedModel, OverSongs};
use crate::features;
use crate::regress::{Kernel, Method};
use crate::report::Document;
use crate::report::words::count;
use crate::study::Study;
use crate::workspace::MANIFEST;

/// A command for a POSIX shell, in which names stay text.
struct Command(Vec<String>);

impl Command {
    /// On this study, with its raters and level.
    fn new(name: &str, study: &Study) -> Self {
        let (workspace, selection) = (&study.workspace, &study.selection);
        let source = match workspace.file.path.strip_prefix(&workspace.root) {
            Ok(path) if path.as_os_str() == MANIFEST => ".".to_owned(),
            path => path.unwrap_or(&workspace.file.path).display().to_string(),
        };
        let source = if source.starts_with('-') {
            format!("./{source}")
        } else {
            source
        };
        let named = study.whose_ratings().map(|_| {
            Vec::from_iter(
                study
                    .raters()
                    .into_iter()
                    .filter(|rater| selection.has_rater(rater)),
            )
            .join(",")
        });
        Self(vec!["affectid".to_owned(), name.to_owned(), source])
            .with(
                "raters",
                selection
                    .subset
                    .clone()
                    .filter(|_| selection.only_rater.is_none())
                    .or(named),
            )
            .with("level", study.level)
    }

    fn with(mut self, option: &str, value: Option<impl ToString>) -> Self {
        match value.map(|value| value.to_string()) {
            Some(value) if value.starts_with('-') => self.0.push(format!("--{option}={value}")),
            Some(value) if !value.is_empty() => self.0.extend([format!("--{option}"), value]),
            _ => {}
        }
        self
    }

    fn line(&self) -> String {
        shlex::try_join(self.0.iter().map(String::as_str)).unwrap_or_default()
    }
}

fn of_regressions(study: &Study, regressions: &[OverSongs]) -> Option<Command> {
    let Asked {
        values,
        inputs,
        through,
        method,
        resampling,
        ..
    } = &regressions.first()?.asked;
    let names = |columns: &[usize]| {
        Some(Vec::from_iter(columns.iter().map(|&column| values.names[column].as_str())).join(","))
    };
    let command = Command::new("regress", study)
        .with(
            "target",
            names(&Vec::from_iter(
                regressions.iter().map(|regressed| regressed.asked.target),
            )),
        )
        .with("inputs", names(inputs))
        .with("through", names(through));
    let command = match method {
        Method::Ols => command,
        Method::Pls(components) => command
            .with("method", Some("pls"))
            .with("components", *components),
        Method::Svr(svr) => {
            let degree = if let Kernel::Polynomial(degree) = svr.kernel {
                Some(degree)
            } else {
                None
            };
            let kernel = command
                .with("method", Some("svr"))
                .with("kernel", degree.map(|_| "polynomial"))
                .with("degree", degree);
            kernel
                .with("cost", svr.cost)
                .with("gamma", svr.gamma)
                .with("epsilon", Some(svr.epsilon))
        }
    };
    let command = command
        .with("folds", Some(resampling.folds))
        .with("repeats", Some(resampling.repeats));
    Some(
        command
            .with("seed", Some(resampling.seed))
            .with("report", Some("report.html")),
    )
}

fn commands(dossier: &Dossier) -> Vec<Command> {
    let (study, inputs, by) = (
        dossier.study,
        Some(dossier.questions.inputs.join(",")),
        dossier.questions.by.as_ref(),
    );
    let model = dossier
        .modelled
        .as_ref()
        .map(|modelled| &modelled.summary.model.name);
    let command = |name: &str| Command::new(name, study);
    let mut all = vec![
        command("report")
            .with("model", model)
            .with("inputs", inputs.as_ref())
            .with("by", by)
            .with("output", Some("report.html")),
    ];
    if model.is_some() {
        all.extend([
            command("fit").with("model", model),
            command("effects").with("inputs", inputs.as_ref()),
        ]);
    }
    all.extend(dossier.people.is_ok().then(|| {
        command("listeners")
            .with("inputs", inputs.as_ref())
            .with("by", by)
    }));
    all
}

fn is_in_workspace(study: &Study, model: &NamedModel) -> bool {
    let known = study
        .model(Some(&model.name))
        .and_then(|(name, spec)| NamedModel::of(study, &name, &spec));
    known.is_ok_and(|known| known.structure.trimmed() == model.structure.trimmed())
}

pub(super) fn write(page: &mut Document, dossier: &Dossier, regressions: &[OverSongs]) {
    let (study, lines) = (dossier.study, |text: &str| {
        Vec::from_iter(text.lines().map(str::to_owned))
    });
    page.section("To repeat this run");
    page.text(format!(
        "affectid {}, with features of version {}. Songs are dealt into folds by name, and every random draw has the seed {}. In the folder {}:",
        env!("CARGO_PKG_VERSION"),
        features::VERSION,
        regressions.first().map_or(0, |regressed| regressed.asked.resampling.seed),
if study.workspace.file.path.is_file() && !study.is_unrated { "of the study" } else { "where this was run" }
    ));
    let commands = of_regressions(study, regressions)
        .map_or_else(|| commands(dossier), |command| vec![command]);
    page.code(commands.iter().map(Command::line).collect());
    if !study.selection.songs_left_out.is_empty() {
        page.text("These songs were left out in the workbench, so first put them under `exclude` in [songs]:");
        page.code(study.selection.songs_left_out.iter().cloned().collect());
    }
    if let Some(tried) = dossier
        .modelled
        .as_ref()
        .map(|modelled| modelled.summary.tried.by_hand())
        .filter(|tried| *tried > 1)
    {
        page.text(format!("The count of {tried} structures tried is from the workbench's board, which is kept on this computer and not with the study."));
    }
    if let Some(model) = dossier
        .modelled
        .as_ref()
        .map(|modelled| modelled.summary.model)
    {
        let title = match is_in_workspace(study, model) {
            true => "The model",
            false => "The model, which is not saved: first put it in the workspace",
        };
        let name = format!("[models.{}]", toml_edit::Key::new(&model.name));
        page.fold(title, |page| {
            page.code([vec![name], model.spec().lines()].concat())
        });
    }
    if !study.workspace.is_table || regressions.is_empty() {
        page.fold("The settings, defaults included", |page| {
        page.text(format!("The rate is {} Hz and the consensus is the {}. The features' settings, and then the workspace:", study.rate(), study.consensus().name()));
        page.code(lines(&toml::to_string(&study.recipe.settings).unwrap_or_default()));
        page.code(lines(&study.workspace.file.text));
    });
    }
    page.fold(
        format!(
            "The checksums of {}, for `b3sum --check`",
            count(dossier.checksums.len(), "file")
        ),
        |page| {
            page.code(
                dossier
                    .checksums
                    .iter()
                    .map(|(name, checksum)| format!("{checksum}  {name}"))
                    .collect(),
            );
        },
    );
    page.texts(
        study
            .notices()
            .iter()
            .map(|notice| format!("Notice: {notice}.")),
    );
}
