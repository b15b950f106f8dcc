//! The rating screen: a labelled plane, or a slider for one output.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Widget};

use super::Action;
use super::layout::MIN_SIZE;
use super::rating::{Rating, TUTORIAL_PAGES};
use super::text::{span, too_small, wrap, write_lines};
use crate::report::words::clock;
use crate::series::Name;

/// The header, the space for the field, the instructions and the keys.
fn strips(screen: Rect) -> [Rect; 4] {
    Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(3),
        Constraint::Length(1),
    ])
    .areas(screen)
}

/// The cells that the pointer moves over. Their counts are odd, so that one is the centre.
pub fn field(screen: Rect, axes: usize) -> Rect {
    let room = strips(screen)[1].inner(Margin::new(11, 2));
    let odd = |size: u16| (size.max(1) - 1) | 1;
    let height = if axes == 2 {
        odd(room.height.min(room.width / 2))
    } else {
        1
    };
    room.centered(
        Constraint::Length(odd(if axes == 2 {
            room.width.min(3 * height)
        } else {
            room.width
        })),
        Constraint::Length(height),
    )
}

/// What the low and the high end of an axis are called.
fn ends(axis: &str) -> [&'static str; 2] {
    match Name::letters(axis).as_str() {
        "valence" => ["negative", "positive"],
        "arousal" => ["calm", "excited"],
        _ => ["low", "high"],
    }
}

fn instructions(rating: &Rating, space: &str) -> String {
    let axes = &rating.sitting.axes;
    let corner = |side: usize| {
        axes.iter()
            .map(|axis| format!("{} {axis}", ends(axis)[side]))
            .collect::<Vec<_>>()
            .join(" and ")
    };
    match (rating.tutorial, &rating.hearing) {
        (Some(0), _) => format!(
            "While music plays, move the pointer to show what it expresses, with the mouse or the arrow keys. Try it now: move to {}. Then press {space}.",
            corner(1)
        ),
        (Some(1), _) => format!(
            "Now move to {}. The centre is neutral, and the further out you go, the stronger the quality. Then press {space}.",
            corner(0)
        ),
        (Some(_), _) => format!(
            "Follow the music as it changes; there are no wrong answers. {space} starts and pauses. You can stop between songs and come back later. Press {space}."
        ),
        (None, Some(hearing)) if hearing.player.is_some() => "Follow the music.".to_owned(),
        (None, Some(_)) => format!("Paused. Press {space} to go on."),
        (None, None) if rating.sitting.remaining.is_empty() => {
            "That was the last song. Thank you!".to_owned()
        }
        (None, None) if rating.is_muted => format!(
            "Start `{}` in your player, and press {space} at the same moment.",
            rating.sitting.remaining[0].name
        ),
        (None, None) => format!("Press {space} when you are ready for the next song."),
    }
}

pub fn draw(buffer: &mut Buffer, rating: &Rating) {
    if buffer.area.width < MIN_SIZE.0 || buffer.area.height < MIN_SIZE.1 {
        return too_small(buffer);
    }
    let (theme, keys, sitting) = (rating.look.theme(), &rating.look.keys, &rating.sitting);
    let [header, _, text, footer] = strips(buffer.area);
    let total = sitting.done + sitting.remaining.len();
    let stage = rating.tutorial.map_or(
        format!("song {} of {total}", (sitting.done + 1).min(total)),
        |page| format!("tutorial {} of {TUTORIAL_PAGES}", page + 1),
    );
    Line::from(vec![
        span(" affectid ", theme.key),
        span(
            format!(
                " {} · {stage}{}",
                sitting.rater,
                if rating.is_muted { " · muted" } else { "" }
            ),
            Style::new(),
        ),
    ])
    .render(header, buffer);
    if let Some(hearing) = &rating.hearing {
        Line::from(span(
            format!(
                "{} / {} ",
                clock(hearing.position.floor()),
                clock(hearing.length.round())
            ),
            theme.dim,
        ))
        .right_aligned()
        .render(header, buffer);
    }
    draw_field(buffer, rating);
    let (words, style) = rating.problem.as_ref().map_or(
        (instructions(rating, keys.key(Action::Toggle)), Style::new()),
        |problem| (problem.to_string(), theme.bad),
    );
    write_lines(
        buffer,
        text,
        wrap(&words, usize::from(text.width.min(100)) - 4)
            .into_iter()
            .map(|line| Line::from(span(line, style)).centered()),
    );
    let hints = [
        ("mouse or arrows", "move"),
        (keys.key(Action::Toggle), "start or pause"),
        (keys.key(Action::Quit), "stop"),
    ];
    Line::from_iter(hints.into_iter().flat_map(|(key, what)| {
        [
            span(format!(" {key}"), theme.key),
            span(format!(" {what} "), theme.dim),
        ]
    }))
    .render(footer, buffer);
    rating.look.glyphs.restrict(buffer);
}

fn draw_field(buffer: &mut Buffer, rating: &Rating) {
    let (theme, axes) = (rating.look.theme(), &rating.sitting.axes);
    let field = field(buffer.area, axes.len());
    let is_playing = rating
        .hearing
        .as_ref()
        .is_some_and(|hearing| hearing.player.is_some());
    let (border, style) = if is_playing {
        (BorderType::Thick, theme.focus)
    } else {
        (BorderType::Rounded, theme.border)
    };
    Block::bordered()
        .border_type(border)
        .border_style(style)
        .render(field.outer(Margin::new(1, 1)), buffer);
    let (centre_x, centre_y) = (field.x + field.width / 2, field.y + field.height / 2);
    for position in field
        .positions()
        .filter(|position| position.x == centre_x || position.y == centre_y)
    {
        buffer[position]
            .set_char(if position.y == centre_y { '─' } else { '│' })
            .set_style(theme.faint);
    }
    let mut write =
        |line: Line, x: u16, y: u16, width: u16| line.render(Rect::new(x, y, width, 1), buffer);
    let label = |text: &str, style| Line::from(span(text, style));
    for (y, [low, high], style) in [
        (centre_y, ends(&axes[0]), theme.title),
        (centre_y + 1, [&axes[0], &axes[0]], theme.dim),
    ] {
        write(label(low, style).right_aligned(), 0, y, field.x - 2);
        write(label(high, style), field.right() + 2, y, field.x - 2);
    }
    if let Some(up) = axes.get(1) {
        for (y, end) in [field.bottom() + 1, field.y - 2].into_iter().zip(ends(up)) {
            write(
                Line::from(vec![
                    span(end, theme.title),
                    span(format!(" {up}"), theme.dim),
                ])
                .centered(),
                field.x,
                y,
                field.width,
            );
        }
        if Name::letters(&axes[0]) == "valence"
            && Name::letters(up) == "arousal"
            && field.width > 24
        {
            for (y, [left, right]) in [
                (field.y, ["angry", "joyful"]),
                (field.bottom() - 1, ["sad", "peaceful"]),
            ] {
                write(label(left, theme.dim), field.x + 1, y, field.width - 2);
                write(
                    label(right, theme.dim).right_aligned(),
                    field.x + 1,
                    y,
                    field.width - 2,
                );
            }
        }
    }
    let place = |share: f64, start: u16, size: u16| {
        start + ((share + 1.0) / 2.0 * f64::from(size - 1)).round() as u16
    };
    buffer[(
        place(rating.pointer[0], field.x, field.width),
        place(-rating.pointer[1], field.y, field.height),
    )]
        .set_char('◆')
        .set_style(theme.title.patch(theme.model));
}
