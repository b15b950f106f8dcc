//! The command line. Results go to standard output, and progress and warnings to standard error.

mod arguments;
mod console;
mod effects;
mod interactive;
mod listeners;
mod loaded;
mod models;
mod plot;
mod predict;
mod ratings;
mod regress;
mod report;
mod songs;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::arguments::{Arguments, Command};
use self::console::Console;
use crate::error::{Error, Result, contain, is_contained};

pub fn main() -> ExitCode {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !is_contained() {
            default_hook(panic);
        }
    }));
    match contain(|| run(Arguments::parse())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            for error in error.into_parts().iter() {
                console::tell(&format!("error: {error}"));
            }
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let Arguments {
        command,
        workbench,
        common,
    } = arguments;
    let console = Console::new(&common, command.is_some())?;
    let Some(command) = command else {
        return interactive::workbench(&workbench, &console);
    };
    match command {
        Command::Init { folder, template } => {
            console.lines(&ratings::init(&folder, template.as_deref())?)
        }
        Command::Check { workspace } => ratings::check(&workspace, &console),
        Command::Demo { folder } => {
            if folder
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_some())
            {
                return Err(Error::in_file(
                    &folder,
                    "is not empty; name a new folder for the demo",
                ));
            }
            crate::demo::write(&folder)?;
            console.lines(&[format!(
                "wrote six synthetic pieces and simulated ratings to {}",
                folder.display()
            )])
        }
        Command::Features(arguments) => songs::features(&arguments, &console),
        Command::Beats { file, settings } => songs::beats(&file, &settings, &console),
        Command::Predict(arguments) => predict::predict(&arguments, &console),
        Command::Ratings(arguments) => ratings::agreement(&arguments, &console),
        Command::Regress(arguments) => regress::regress(&arguments, &console),
        Command::Fit(arguments) => models::fit(&arguments, &console),
        Command::Effects(arguments) => effects::effects(&arguments, &console),
        Command::Listeners(arguments) => listeners::listeners(&arguments, &console),
        Command::Series(arguments) => effects::series(&arguments, &console),
        Command::Steps(arguments) => effects::steps(&arguments, &console),
        Command::Compare(arguments) => models::compare(&arguments, &console),
        Command::Scan(arguments) => models::scan(&arguments, &console),
        Command::Search(arguments) => models::search(&arguments, &console),
        Command::Plot(arguments) => plot::plot(&arguments, &console),
        Command::Report(arguments) => report::report(&arguments, &console),
        Command::Rate(arguments) => interactive::rate(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "affectid", &mut script);
            console.bytes(&script)
        }
        Command::Manual => console.bytes(&manual().map_err(Error::new)?),
    }
}

/// One page, with each command's options in a section of its own.
fn manual() -> std::io::Result<Vec<u8>> {
    let (mut page, mut command) = (
        Vec::new(),
        Arguments::command().disable_help_subcommand(true),
    );
    command.build();
    clap_mangen::Man::new(command.clone()).render(&mut page)?;
    for subcommand in command.get_subcommands() {
        let (man, mut section) = (clap_mangen::Man::new(subcommand.clone()), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_options_section(&mut section)?;
        page.extend(
            format!(
                ".SH \"AFFECTID {}\"\n{}",
                subcommand.get_name().to_uppercase(),
                String::from_utf8_lossy(&section).replace(".SH ", ".SS ")
            )
            .bytes(),
        );
    }
    Ok(page)
}
