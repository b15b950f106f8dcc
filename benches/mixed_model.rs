//! Prints the seconds that the crossed mixed model of a workspace's mean ratings takes. `speed.py` sets it beside a peer.

use std::time::Instant;

use affectid::internals::error::Result;
use affectid::internals::listeners::{Cell, Crossed, Songs};
use affectid::internals::series::stats::mean;
use affectid::internals::study::Study;
use affectid::internals::workspace::Workspace;

const REPEATS: u32 = 20;

fn main() -> Result<()> {
    for path in std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
    {
        let audience = Study::open(Workspace::open(path.as_ref())?)?.audience()?;
        let of_song = |song| {
            audience
                .curves(song, 0)
                .into_iter()
                .map(move |(rater, curve)| Cell {
                    rater,
                    song,
                    value: mean(curve),
                    weight: 1.0,
                })
        };
        let (cells, started) = (
            Vec::from_iter((0..audience.songs.len()).flat_map(of_song)),
            Instant::now(),
        );
        for _ in 0..REPEATS {
            std::hint::black_box(Crossed::fit(&cells, audience.raters.len(), Songs::Random));
        }
        println!("{}", (started.elapsed() / REPEATS).as_secs_f64());
    }
    Ok(())
}
