//! Blocks of time, which stand in for songs where there are too few to hold any out.

use std::ops::Range;
use std::sync::Arc;

use super::{Dataset, Recording};

/// Three songs are the fewest that leave two to learn from.
const MAX_PIECES: usize = 2;
/// Five blocks are the fewest that give a score an interval. Long pieces get more, of about this many seconds.
const BLOCKS: [usize; 2] = [5, 10];
const BLOCK_SECONDS: f64 = 40.0;
const MIN_BLOCK_ROWS: usize = 8;
/// Between blocks lie rows that are neither fitted nor scored: what listeners take to settle (Schubert 2013), but at
/// most this share of the piece.
const GAP_SECONDS: f64 = 8.0;
const MAX_GAP_SHARE: f64 = 1.0 / 15.0;
/// The music before a block that is kept with it: four of the longest usual time constant.
const LEAD_SECONDS: f64 = 120.0;

/// The k-th blocks of all pieces are one group, and so one fold. None if the songs are enough, or too short.
pub fn in_blocks(data: &Dataset) -> Option<Dataset> {
    let shortest = data.songs.iter().map(|song| song.rows_used()).min()?;
    if data.songs.len() > MAX_PIECES || data.songs[0].piece.is_some() {
        return None;
    }
    let count =
        ((shortest as f64 / data.rate / BLOCK_SECONDS) as usize).clamp(BLOCKS[0], BLOCKS[1]);
    let mut blocks = Vec::new();
    for (piece, song) in data.songs.iter().enumerate() {
        let used: Vec<usize> = song.used().collect();
        let gap = (GAP_SECONDS * data.rate)
            .min(MAX_GAP_SHARE * used.len() as f64)
            .ceil() as usize;
        let length = used.len().saturating_sub((count - 1) * gap) / count;
        if length < MIN_BLOCK_ROWS {
            return None;
        }
        for block in 0..count {
            let first = block * (length + gap);
            blocks.push(Arc::new(Recording {
                name: format!("{}, block {}", song.name, block + 1),
                group: Some(block.to_string()),
                piece: Some(piece),
                blur: song.blur.clone(),
                ..cut(song, used[first]..used[first + length - 1] + 1, data.rate)
            }));
        }
    }
    Some(data.with_songs(blocks))
}

/// The song up to the end of the `rated` rows, with no other ratings.
fn cut(song: &Recording, rated: Range<usize>, rate: f64) -> Recording {
    let rows = rated.start.saturating_sub((LEAD_SECONDS * rate) as usize)..rated.end;
    let masked = |ratings: &Vec<f64>| {
        rows.clone()
            .map(|row| {
                if rated.contains(&row) {
                    ratings[row]
                } else {
                    f64::NAN
                }
            })
            .collect()
    };
    Recording::new(
        "",
        song.music.cut(rows.clone()),
        song.outputs.iter().map(masked).collect(),
    )
}
