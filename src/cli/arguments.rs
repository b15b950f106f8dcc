//! Every command and option, with its help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use strum::{EnumMessage, VariantArray};

use crate::features::Field;
use crate::model::Centre;
use crate::report::drawing::Size;
use crate::report::{Markup, Plot};
use crate::workspace::Outliers;

const EXAMPLES: &str = "\
Examples:
  affectid                          open this folder's workspace, or else the synthetic demo
  affectid song.mp3                 see and hear what the general model makes of a song
  affectid predict general music/   the same as CSV, for a folder
  affectid init study               write study/workspace.toml for the files in it
  affectid study                    edit a model while its scores follow
  affectid features song.mp3        the thesis's 18 features, as CSV
  affectid effects study            which features move the ratings, how strongly and how late
  affectid listeners study          how listeners differ, and where they move together
  affectid search study             find a model, and score the finding honestly
  affectid report study -o report.html
  affectid fit study --model found --save model.json
  affectid predict model.json new/*.flac";

/// Finds out how music moves its listeners.
#[derive(Debug, Parser)]
#[command(name = "affectid", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub workbench: Workbench,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Print its tables for a spreadsheet or a paper
    #[arg(long, global = true, conflicts_with = "json", value_parser = one_of(Markup::VARIANTS))]
    pub format: Option<Markup>,
    /// With --format, only the Nth table
    #[arg(long, global = true, value_name = "N")]
    pub table: Option<NonZeroUsize>,
    /// Use at most N threads
    #[arg(long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Neither read nor write the cache of features
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// The level of every interval [default: 0.95, but the thesis's 0.98 for a model's coefficients and bands]
    #[arg(long, global = true, value_name = "SHARE", value_parser = level)]
    pub level: Option<f64>,
    /// Use only these raters: names, or conditions on their attributes such as 'training=yes,age<30'
    #[arg(long, global = true, value_name = "A,B")]
    pub raters: Option<String>,
}

#[derive(Debug, Args)]
pub struct Workbench {
    /// A folder with a workspace.toml, a table with one row per song, or songs and folders of songs
    #[arg(value_name = "WORKSPACE-or-SONGS")]
    pub paths: Vec<PathBuf>,
    /// The model or preset to begin with
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    #[command(flatten)]
    pub look: crate::tui::LookOptions,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a workspace.toml for the files in a folder, and say what was matched
    #[command(
        after_help = "Examples:\n  affectid init study\n  affectid init DEAM --template deam"
    )]
    Init {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// Begin from deam, pmemo, vgmidi or korhonen
        #[arg(long, value_name = "NAME")]
        template: Option<String>,
    },
    /// Say how every table is read, and what is left out
    #[command(
        after_help = "Examples:\n  affectid check study\n  affectid check ratings.xlsx --json"
    )]
    Check {
        /// A workspace, or a table of ratings
        #[arg(default_value = ".")]
        workspace: PathBuf,
    },
    /// Write the synthetic demo into a new folder
    Demo { folder: PathBuf },
    /// Measure songs, and print CSV
    #[command(
        after_help = "Examples:\n  affectid features *.mp3 --rate 2\n  affectid features a.wav a.mid --set perceptual --per-song\n  affectid features --list"
    )]
    Features(Features),
    /// Print a recording's tracked beats in seconds, to correct and use as a beat file
    Beats {
        file: PathBuf,
        #[command(flatten)]
        settings: FeatureSettings,
    },
    /// How well the raters agree, and what cleaning removed
    #[command(
        after_help = "Examples:\n  affectid ratings study --outliers korhonen\n  affectid ratings raters.csv"
    )]
    Ratings(Ratings),
    /// Estimate a model, and validate it on held-out songs
    #[command(
        after_help = "Examples:\n  affectid fit study --model ARX21S_2\n  affectid fit study --save model.json --export model.mat"
    )]
    Fit(Fit),
    /// Which features move the ratings, how strongly and how late
    #[command(
        after_help = "Examples:\n  affectid effects study\n  affectid effects study --inputs speed,dynamics,modality --song morning"
    )]
    Effects(Effects),
    /// How listeners differ, and where they move together
    #[command(
        after_help = "Examples:\n  affectid listeners study\n  affectid listeners study --by training --inputs speed,dynamics\n  affectid listeners study --personal"
    )]
    Listeners(Listeners),
    /// Stationarity and Granger tests, song by song
    #[command(
        after_help = "Example:\n  affectid series study --inputs loudness --song morning --lags 3"
    )]
    Series(Series),
    /// Step responses from the data, or from a model
    #[command(
        after_help = "Examples:\n  affectid steps study --inputs thesis\n  affectid steps study --model mine --json"
    )]
    Steps(Steps),
    /// One table of several models' scores
    #[command(after_help = "Example:\n  affectid compare study --presets --validate-on morning")]
    Compare(Compare),
    /// Fit against size, over a grid of ARX orders and delays
    #[command(
        after_help = "Example:\n  affectid scan study --na 1-3 --nb 1 --nk 0-4 --save-as scanned"
    )]
    Scan(Scan),
    /// Find a structure and add it to the workspace
    #[command(
        after_help = "Examples:\n  affectid search study\n  affectid search study --inputs audio --save-as from-audio"
    )]
    Search(Search),
    /// Apply the general model or a saved one to songs, and print CSV; no ratings are read
    #[command(
        after_help = "Examples:\n  affectid predict general music/ --bands\n  affectid predict model.json new.mp3 new.mid\n  affectid predict model.json study --bands"
    )]
    Predict(Predict),
    /// Explain one value per song by least squares, PLS or SVR
    #[command(
        after_help = "Examples:\n  affectid regress clips.csv --target Energy --inputs RMS,tempo\n  affectid regress study --target valence --inputs audio --through speed,modality --method pls"
    )]
    Regress(Regress),
    /// Write a figure as SVG, PDF or PNG, or its numbers as CSV
    #[command(
        after_help = "Examples:\n  affectid plot study fit --song morning -o morning.svg\n  affectid plot study effects --size 85 --title '' -o effects.pdf"
    )]
    Plot(PlotArguments),
    /// Write a report for co-authors as one HTML page: summary, figures, tables, methods and references
    #[command(
        after_help = "Examples:\n  affectid report study -o report.html\n  affectid report study --model found --inputs speed,dynamics --by training -o report.html\n  affectid report music/ -o predicted.html"
    )]
    Report(ReportArguments),
    /// Play songs and record a listener's ratings
    #[command(after_help = "Example:\n  affectid rate study --rater p01")]
    Rate(Rate),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example:\n  affectid manual | man -l -")]
    Manual,
}

#[derive(Debug, Args)]
pub struct ModelChoice {
    #[arg(default_value = ".")]
    pub workspace: PathBuf,
    /// A model of the workspace or a preset of the thesis [default: the first model]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Model one listener instead of the consensus
    #[arg(long, value_name = "NAME")]
    pub rater: Option<String>,
}

#[derive(Debug, Args)]
pub struct FeatureSettings {
    /// dB SPL of a full-scale sine [default: 94]
    #[arg(long, value_name = "DB")]
    pub full_scale_db: Option<f64>,
    /// The sound field [default: diffuse]
    #[arg(long, value_parser = one_of(Field::VARIANTS))]
    pub field: Option<Field>,
    /// Bring each song to this BS.1770 loudness first
    #[arg(long, value_name = "LUFS", num_args = 0..=1, default_missing_value = "-23", allow_negative_numbers = true)]
    pub normalise: Option<f64>,
    /// The tempo that tracking leans to [default: 120]
    #[arg(long, value_name = "BPM")]
    pub preferred_bpm: Option<f64>,
}

#[derive(Debug, Args)]
pub struct Features {
    /// Audio and MIDI files, of which those with one name are one song; or a workspace
    #[arg(required_unless_present = "list", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// thesis, audio, midi, perceptual, all, or single features [default: thesis, or midi without audio]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub set: Vec<String>,
    /// Rows per second [default: 1]
    #[arg(long, allow_negative_numbers = true)]
    pub rate: Option<f64>,
    /// One row for each whole song
    #[arg(long)]
    pub per_song: bool,
    /// Take the tempo of a single song from these beats
    #[arg(long, value_name = "FILE")]
    pub beats: Option<PathBuf>,
    /// List every feature, with its unit and meaning
    #[arg(long)]
    pub list: bool,
    #[command(flatten)]
    pub settings: FeatureSettings,
}

#[derive(Debug, Args)]
pub struct Ratings {
    /// A workspace, or a table of ratings
    #[arg(default_value = ".")]
    pub workspace: PathBuf,
    /// In place of the workspace's setting
    #[arg(long, value_parser = one_of(Outliers::VARIANTS))]
    pub outliers: Option<Outliers>,
    /// Print the consensus of every song as CSV instead
    #[arg(long)]
    pub consensus: bool,
}

#[derive(Debug, Args)]
pub struct Fit {
    #[command(flatten)]
    pub model: ModelChoice,
    /// Write the fitted model, for `predict`
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Write it as matrices that SciPy and MATLAB load
    #[arg(long, value_name = "FILE.mat")]
    pub export: Option<PathBuf>,
    /// Also print it as equations
    #[arg(long)]
    pub equations: bool,
    /// Also score it on the sealed songs; do this once, at the end
    #[arg(long)]
    pub open_seal: bool,
}

#[derive(Debug, Args)]
pub struct InputChoice {
    #[arg(default_value = ".")]
    pub workspace: PathBuf,
    /// Inputs or sets [default: your own columns if they are few, or else the perceptual set]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub inputs: Vec<String>,
    /// Only this song
    #[arg(long, value_name = "NAME")]
    pub song: Option<String>,
    /// One listener instead of the consensus
    #[arg(long, value_name = "NAME")]
    pub rater: Option<String>,
}

#[derive(Debug, Args)]
pub struct Effects {
    #[command(flatten)]
    pub choice: InputChoice,
    /// Of the tests' random draws
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

#[derive(Debug, Args)]
pub struct Listeners {
    /// A workspace, or a table of ratings
    #[arg(default_value = ".")]
    pub workspace: PathBuf,
    /// Compare by this attribute of the raters
    #[arg(long, value_name = "COLUMN")]
    pub by: Option<String>,
    /// Inputs or sets [default: as for `effects`]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub inputs: Vec<String>,
    /// Also adapt a model to each listener, and score it on their held-out songs
    #[arg(long)]
    pub personal: bool,
    /// The model that is adapted [default: the first]
    #[arg(long, value_name = "NAME", requires = "personal")]
    pub model: Option<String>,
    /// Of the tests' random draws
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

#[derive(Debug, Args)]
pub struct Series {
    #[command(flatten)]
    pub choice: InputChoice,
    /// Past rows in a Granger test
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=100))]
    pub lags: u8,
    /// Run the Granger tests on the series themselves, and not on their differences
    #[arg(long)]
    pub undifferenced: bool,
}

#[derive(Debug, Args)]
pub struct Steps {
    #[command(flatten)]
    pub model: ModelChoice,
    /// For the data's responses [default: the inputs of the first model]
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "A,B",
        conflicts_with = "model"
    )]
    pub inputs: Vec<String>,
    /// Rows of response [default: up to 15 rows or 15 s from the data, 60 rows from a model]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub lags: Option<u16>,
    /// Of the random subsets of inputs, and the tests' draws
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

#[derive(Debug, Args)]
pub struct Compare {
    #[arg(default_value = ".")]
    pub workspace: PathBuf,
    /// Add the thesis's structures
    #[arg(long)]
    pub presets: bool,
    /// These models or presets [default: all of the workspace's]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub models: Vec<String>,
    /// Fit to the other songs and validate on this one
    #[arg(long, value_name = "SONG")]
    pub validate_on: Option<String>,
}

/// One of the `choices`, with their documentation as its help.
fn one_of<T>(choices: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + EnumMessage + Into<&'static str>,
{
    let value = |&choice: &T| PossibleValue::new(choice.into()).help(choice.get_documentation());
    let chosen = move |typed: String| {
        choices
            .iter()
            .copied()
            .find(|&choice| choice.into() == typed)
            .ok_or("no such choice")
    };
    PossibleValuesParser::new(choices.iter().map(value)).try_map(chosen)
}

fn range(text: &str) -> Result<[usize; 2], String> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let bounds = low
        .parse()
        .ok()
        .zip(high.parse().ok())
        .filter(|&(low, high)| low <= high && high <= crate::limits::ORDER);
    bounds.map(Into::into).ok_or(format!(
        "write a number or a range such as 1-5, up to {}",
        crate::limits::ORDER
    ))
}

#[derive(Debug, Args)]
pub struct Scan {
    #[command(flatten)]
    pub model: ModelChoice,
    /// [default: 1-5]
    #[arg(long, value_parser = range)]
    pub na: Option<[usize; 2]>,
    /// [default: 1-5]
    #[arg(long, value_parser = range)]
    pub nb: Option<[usize; 2]>,
    /// [default: 0-4]
    #[arg(long, value_parser = range)]
    pub nk: Option<[usize; 2]>,
    /// Add the best point to the workspace
    #[arg(long, value_name = "NAME")]
    pub save_as: Option<String>,
    /// Replace a model that has that name
    #[arg(long, requires = "save_as")]
    pub replace: bool,
}

#[derive(Debug, Args)]
pub struct Search {
    #[arg(default_value = ".")]
    pub workspace: PathBuf,
    /// The model's name in the workspace [default: found, or found-2 and so on]
    #[arg(long, value_name = "NAME")]
    pub save_as: Option<String>,
    /// Replace a model that has that name
    #[arg(long, requires = "save_as")]
    pub replace: bool,
    /// Leave the workspace as it is
    #[arg(long, conflicts_with = "save_as")]
    pub no_save: bool,
    /// The sets or inputs to choose from [default: all]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub inputs: Vec<String>,
    /// What the score is of: global (level and change) or song (change only)
    #[arg(long, default_value = "global", value_parser = one_of(Centre::VARIANTS))]
    pub centre: Centre,
    /// Take at most N inputs, for a model that can be read
    #[arg(long, value_name = "N")]
    pub max_inputs: Option<NonZeroUsize>,
    /// general, none, or a saved model's path from the workspace [default: general, unless --inputs or --max-inputs is given]
    #[arg(long, value_name = "MODEL")]
    pub prior: Option<String>,
}

#[derive(Debug, Args)]
pub struct Predict {
    /// `general`, or a file written by `fit --save` or `regress --save`
    #[arg(value_name = "MODEL")]
    pub model: PathBuf,
    #[arg(required = true, value_name = "WORKSPACE-or-SONGS")]
    pub songs: Vec<PathBuf>,
    /// Add the ends of the band
    #[arg(long)]
    pub bands: bool,
    /// Rows per second [default: the model's]
    #[arg(long, allow_negative_numbers = true)]
    pub rate: Option<f64>,
    /// One row of means for each whole song
    #[arg(long, conflicts_with = "rate")]
    pub per_song: bool,
    /// Draw the predictions instead, as .svg, .pdf or .png
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    pub figure: FigureOptions,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum MethodName {
    Ols,
    Pls,
    Svr,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum KernelName {
    Rbf,
    #[value(alias = "poly")]
    Polynomial,
}

fn level(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|level| crate::limits::LEVEL.contains(level))
        .ok_or("write a share from 0.5 to 0.999, such as 0.95")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (1e-9..=1e6).contains(value))
        .ok_or("write a number from 1e-9 to 1e6")
}

#[derive(Debug, Args)]
pub struct Regress {
    #[arg(value_name = "TABLE-or-WORKSPACE")]
    pub source: PathBuf,
    /// One column, or several that are explained in turn
    #[arg(long, required = true, value_delimiter = ',', value_name = "A,B")]
    pub target: Vec<String>,
    /// Columns or sets [default: a workspace's own columns with the sets thesis and perceptual, or a table's columns that are not ratings]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub inputs: Vec<String>,
    /// Make a chain: the inputs predict these rated columns, and those predictions the target
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub through: Vec<String>,
    /// [default: ols, or pls if the inputs are too many for the songs to determine]
    #[arg(long)]
    pub method: Option<MethodName>,
    /// Of PLS [default: tuned inside the folds]
    #[arg(long, value_name = "N")]
    pub components: Option<usize>,
    /// Of SVR
    #[arg(long, default_value = "rbf")]
    pub kernel: KernelName,
    /// Of the polynomial kernel
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=6))]
    pub degree: u8,
    /// SVR's C [default: tuned inside the folds]
    #[arg(long, value_parser = positive)]
    pub cost: Option<f64>,
    /// The kernel's γ [default: tuned inside the folds]
    #[arg(long, value_parser = positive)]
    pub gamma: Option<f64>,
    /// SVR's ε, in deviations of the target
    #[arg(long, default_value_t = 0.1, value_parser = positive)]
    pub epsilon: f64,
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(2..))]
    pub folds: u16,
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub repeats: u16,
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Also print the correlation table
    #[arg(long)]
    pub correlations: bool,
    /// Write an ols or pls model, for `predict` or as a derived input
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Also write a report for co-authors
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Also draw predicted against rated, as .svg, .pdf or .png
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    pub figure: FigureOptions,
}

#[derive(Debug, Args)]
pub struct ReportArguments {
    #[command(flatten)]
    pub model: ModelChoice,
    /// Whose effects are reported [default: as for `effects`]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub inputs: Vec<String>,
    /// Compare the listeners by this attribute
    #[arg(long, value_name = "COLUMN")]
    pub by: Option<String>,
    #[arg(short, long, value_name = "FILE.html")]
    pub output: PathBuf,
}

#[derive(Debug, Args)]
pub struct FigureOptions {
    /// The figure's width in millimetres, or width and height, as in 85 or 85x60 [default: 170]
    #[arg(long, value_name = "MM")]
    pub size: Option<Size>,
    /// In place of the figure's own title; '' for none
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
}

#[derive(Debug, Args)]
pub struct PlotArguments {
    #[command(flatten)]
    pub figure: FigureOptions,
    /// For the plot of effects [default: as for `effects`]
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "A,B",
        conflicts_with = "model"
    )]
    pub inputs: Vec<String>,
    /// For the plots of listeners: an attribute, `lag` or `cluster`
    #[arg(long, value_name = "COLUMN")]
    pub by: Option<String>,
    /// A workspace, or a song or a folder of them without ratings
    pub workspace: PathBuf,
    // The last, of the board, is the workbench's alone.
    #[arg(value_parser = one_of(&Plot::VARIANTS[..Plot::Board as usize]))]
    pub plot: Plot,
    /// [default: the first model]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// [default: the first song; for effects, all of them]
    #[arg(long)]
    pub song: Option<String>,
    /// [default: the model's first input]
    #[arg(long)]
    pub input: Option<String>,
    /// Seconds into the song, for contributions
    #[arg(long)]
    pub time: Option<f64>,
    /// A name that ends in .svg, .pdf, .png or .csv [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Rate {
    #[arg(default_value = ".")]
    pub workspace: PathBuf,
    #[arg(long, value_name = "NAME")]
    pub rater: String,
    #[arg(long)]
    pub no_tutorial: bool,
    /// Make no sound and run on a clock, for music that is played elsewhere
    #[arg(long)]
    pub mute: bool,
    /// The outputs that go across and up, or one for a slider [default: valence,arousal]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub axes: Vec<String>,
    #[command(flatten)]
    pub look: crate::tui::LookOptions,
}
