//! A scratch folder that is also the binary's home.

use std::path::{Path, PathBuf};
use std::process::Command;

use affectid::internals::series::Dataset;
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_affectid");

/// The manifest for what [`Sandbox::write_study`] writes.
pub const TABLES: &str =
    "[songs]\nfeatures = \"features/{song}.csv\"\nratings = \"ratings/{song}.csv\"\n";

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files under a folder, in order.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.path(folder))
            .sort_by_file_name()
            .into_iter()
            .flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path)
            .collect()
    }

    /// A workspace of feature tables, whose manifest goes on with `more`. Each song has three raters who differ slightly.
    pub fn write_study(&self, data: &Dataset, more: &str) {
        for song in &data.songs {
            let cells = |columns: &[Vec<f64>], row: usize, shift: f64| {
                columns
                    .iter()
                    .map(|column| format!(",{}", column[row] + shift))
                    .collect::<String>()
            };
            let features: String = (0..song.music.rows)
                .map(|row| format!("{row}{}\n", cells(&song.music.inputs, row, 0.0)))
                .collect();
            self.write(
                &format!("features/{}.csv", song.name),
                format!("time,{}\n{features}", data.inputs.join(",")),
            );
            let rated = [("ann", -1.0), ("bo", 0.0), ("cy", 1.0)]
                .into_iter()
                .flat_map(|rater| song.used().map(move |row| (rater, row)));
            let ratings: String = rated
                .map(|((rater, side), row)| {
                    format!(
                        "{rater},{row}{}\n",
                        cells(&song.outputs, row, side * 0.1 * (row % 7) as f64)
                    )
                })
                .collect();
            self.write(
                &format!("ratings/{}.csv", song.name),
                format!("rater,time,{}\n{ratings}", data.outputs.join(",")),
            );
        }
        self.write(
            "workspace.toml",
            format!("title = \"synthetic\"\n{TABLES}{more}"),
        );
    }

    pub fn write_wav(
        &self,
        name: &str,
        rate: u32,
        samples: impl IntoIterator<Item = f32>,
    ) -> PathBuf {
        let path = self.write(name, "");
        let format = hound::WavSpec {
            channels: 1,
            sample_rate: rate,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut writer = hound::WavWriter::create(&path, format).unwrap();
        samples.into_iter().for_each(|sample| {
            writer
                .write_sample((sample * 32_767.0).round() as i16)
                .unwrap()
        });
        writer.finalize().unwrap();
        path
    }

    pub fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        let folders = [
            ("HOME", ""),
            ("XDG_CACHE_HOME", "cache"),
            ("XDG_CONFIG_HOME", "config"),
            ("XDG_STATE_HOME", "state"),
            ("XDG_RUNTIME_DIR", "run"),
        ];
        folders
            .map(|(name, folder)| (name, self.path(".home").join(folder)))
            .to_vec()
    }

    /// The words of `line` are the arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path())
            .envs(self.environment());
        command
    }

    /// Whether it succeeded, and what it wrote to standard output and standard error.
    pub fn attempt(&self, line: &str) -> (bool, String, String) {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(
            output.status.code().is_some()
                && !err.contains("internal failure")
                && !err.contains("panicked"),
            "{line}: {err}"
        );
        (output.status.success(), out, err)
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let (succeeded, out, err) = self.attempt(line);
        assert!(succeeded, "{line}: {err}");
        out
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    pub fn error(&self, line: &str) -> String {
        let (succeeded, out, err) = self.attempt(line);
        assert!(!succeeded, "{line} succeeded: {out}");
        err
    }

    #[track_caller]
    pub fn warnings(&self, line: &str) -> String {
        let (succeeded, _, err) = self.attempt(line);
        assert!(succeeded, "{line}: {err}");
        err
    }
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name)
}

pub fn sine(hertz: f32, amplitude: f32, rate: u32, seconds: f32) -> impl Iterator<Item = f32> {
    (0..(seconds * rate as f32) as u32).map(move |n| {
        amplitude
            * (std::f64::consts::TAU * f64::from(hertz) * f64::from(n) / f64::from(rate)).sin()
                as f32
    })
}
