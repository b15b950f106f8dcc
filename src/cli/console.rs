//! Printing, progress bars, and the options that every command shares.

use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::arguments::Common;
use crate::error::{Error, InFile, Result, fail};
use crate::report::rows::{self, SongRows};
use crate::report::words::safe;
use crate::report::{Markup, Report};
use crate::store::{Cache, folders};
use crate::study::Study;
use crate::workspace::Workspace;

pub struct Console {
    pub json: bool,
    pub level: Option<f64>,
    format: Option<Markup>,
    table: Option<usize>,
    raters: Option<String>,
    /// The raters of a subset, which a result's JSON names.
    chosen: OnceLock<Vec<String>>,
    pub cache: Cache,
}

/// One line on standard error.
pub fn tell(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", safe(line));
}

pub fn warn(warning: &str) {
    tell(&format!("warning: {warning}"));
}

pub fn warn_of(warnings: impl IntoIterator<Item = String>) {
    for warning in warnings {
        warn(&warning);
    }
}

/// Drawn ten times a second at most, and only on a terminal.
pub fn progress(label: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar =
        ProgressBar::with_draw_target(Some(length as u64), ProgressDrawTarget::stderr_with_hz(10));
    bar.with_style(style)
        .with_prefix(label)
        .with_finish(ProgressFinish::AndClear)
}

impl Console {
    pub fn new(common: &Common, is_batch: bool) -> Result<Self> {
        if common.table.is_some() && common.format.is_none() {
            fail!("`--table` needs `--format`");
        }
        let threads = common.jobs.map_or(0, |jobs| jobs.get().min(1024));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        // With one job, handing work to another thread would only add delay.
        if threads == 1 && is_batch {
            pool.use_current_thread()
        } else {
            pool
        }
        .build_global()
        .map_err(Error::new)?;
        let cache = folders::cache()
            .ok()
            .filter(|_| !common.no_cache)
            .map(Cache::at)
            .unwrap_or_default();
        Ok(Self {
            json: common.json,
            format: common.format,
            table: common.table.map(Into::into),
            level: common.level,
            raters: common.raters.clone(),
            chosen: OnceLock::new(),
            cache,
        })
    }

    /// With the level and the raters that were asked for. `rater` is a command's own option.
    pub fn open(&self, workspace: Workspace, rater: Option<&String>) -> Result<Study> {
        let mut study = Study::open(workspace)?;
        study.level = self.level;
        let list =
            Vec::from_iter(rater.into_iter().chain(&self.raters).map(String::as_str)).join(",");
        study.select(
            study
                .with_raters(&list)
                .in_file(&study.workspace.file.path)?,
        );
        if let Some(sentence) = study.whose_ratings() {
            tell(&sentence);
            self.chosen.get_or_init(|| {
                Vec::from_iter(
                    study
                        .raters()
                        .into_iter()
                        .filter(|rater| study.selection.has_rater(rater)),
                )
            });
        }
        Ok(study)
    }

    /// A reader that has seen enough, as `head` does, is no failure.
    pub fn bytes(&self, bytes: &[u8]) -> Result<()> {
        let mut out = std::io::stdout().lock();
        match out.write_all(bytes).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::new(format!(
                "the result could not be written: {cause}"
            ))),
            _ => Ok(()),
        }
    }

    pub fn lines(&self, lines: &[String]) -> Result<()> {
        self.bytes(
            lines
                .iter()
                .map(|line| safe(line) + "\n")
                .collect::<String>()
                .as_bytes(),
        )
    }

    pub fn json(&self, value: &serde_json::Value) -> Result<()> {
        self.bytes(format!("{value:#}\n").as_bytes())
    }

    pub fn report(&self, report: &Report) -> Result<()> {
        if self.json {
            let mut json = report.json.clone();
            if let Some(raters) = self.chosen.get() {
                json["subset"] = raters.clone().into();
            }
            self.json(&json)
        } else if let Some(markup) = self.format {
            self.bytes(report.document.marked_up(markup, self.table)?.as_bytes())
        } else {
            self.lines(&report.document.lines())
        }
    }

    /// Values by song and time, which are CSV unless something else is asked for.
    pub fn rows(&self, names: &[String], songs: &[SongRows]) -> Result<()> {
        match self.format {
            _ if self.json => self.json(&rows::as_json(names, songs)),
            None | Some(Markup::Csv) => self.bytes(rows::as_csv(names, songs).as_bytes()),
            Some(markup) => self.bytes(rows::as_table(names, songs).marked_up(markup).as_bytes()),
        }
    }

    /// Measures the study's songs, and says what is doubtful about them.
    pub fn load(&self, study: &mut Study) -> Result<()> {
        let bar = progress("measuring", study.measuring().songs.len());
        study.load(&self.cache, || bar.inc(1))?;
        drop(bar);
        warn_of(study.notices());
        Ok(())
    }
}
