//! Tests of the whole library and of the real binary. All data here are synthetic, except in `real_data`.

mod support;

mod audio;
mod choosing;
mod commands;
mod degenerate;
mod doubts;
mod durability;
mod effects;
mod exploring;
mod families;
mod honesty;
mod layouts;
mod leaks;
mod listeners;
mod lost_work;
mod manual;
mod midi;
mod paper;
mod priors;
mod real_data;
mod recovery;
mod regression;
mod released;
mod scores;
mod screens;
#[cfg(target_os = "linux")]
mod sound;
mod tables;
#[cfg(unix)]
mod terminal;
mod wide;
mod workspaces;
