//! The held-out scores, with what they should be held against.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::analysis::Origin;
use crate::explore::Outcome;
use crate::model::Centre;
use crate::report::words::{self, centring, percent, significant};
use crate::report::{advice, origin};
use crate::series::stats::USUAL_LEVEL;
use crate::tui::text::{brief, clipped, frame, padded, span, wrap, write_lines};
use crate::tui::theme::Theme;
use crate::tui::{Action, App, Pane};

fn arrow(change: f64, is_gain_good: bool, size: String, theme: &Theme) -> Span<'static> {
    let mark = if change.abs() < 0.0005 {
        "="
    } else if change > 0.0 {
        "▲"
    } else {
        "▼"
    };
    span(
        format!("{mark}{size:<5}"),
        theme.change(if is_gain_good { change } else { -change }),
    )
}

fn footer(app: &App, outcome: &Outcome, width: usize) -> Line<'static> {
    let theme = app.look.theme();
    if let Some(warning) = advice::warnings(&outcome.model, &outcome.evaluation).first() {
        return span(clipped(&format!("! {warning}"), width), theme.warning).into();
    }
    let mut spans = vec![span(
        format!(
            "FPE {} ",
            significant(outcome.criteria.fpe.unwrap_or(f64::NAN), 3)
        ),
        theme.dim,
    )];
    spans.extend(outcome.fpe_ratio.map(|ratio| {
        arrow(
            ratio - 1.0,
            false,
            format!("{:.1}% ", 100.0 * (ratio - 1.0).abs().min(9.99)),
            theme,
        )
    }));
    if let Some((aic, bic)) = outcome
        .criteria
        .aic
        .zip(outcome.criteria.bic)
        .filter(|_| width >= 90)
    {
        spans.push(span(format!("· AIC {aic:.0} · BIC {bic:.0} "), theme.dim));
    }
    let milliseconds = (outcome.time.as_secs_f64() * 1e3).ceil();
    let share = outcome.evaluation.model.significant_share();
    let marks = match (share, outcome.model.origin()) {
        (None, _) => "stars withheld".to_owned(),
        (Some(share), Origin::ByHand) => {
            format!(
                "{} significant · {} tried",
                percent(share),
                app.session.tried.by_hand()
            )
        }
        (Some(_), _) => "stars are of selected terms".to_owned(),
    };
    spans.push(span(
        format!("· {marks} · fitted in {milliseconds:.0} ms"),
        theme.dim,
    ));
    spans.into()
}

pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) {
    let (session, theme) = (&app.session, app.look.theme());
    let width = usize::from(area.width.saturating_sub(4));
    let centre = session
        .evaluation()
        .map_or(session.draft.model.structure.centre, |evaluation| {
            evaluation.model.structure.centre
        });
    let is_blocked = session
        .evaluation()
        .is_some_and(|evaluation| evaluation.is_blocked());
    let held_out = words::held_out(is_blocked);
    let is_stale = session.fit.is_running() && session.outcome.is_some();
    let kind = match session
        .outcome
        .as_ref()
        .and_then(|outcome| origin::label(&outcome.model))
    {
        _ if is_stale => "STALE, fitting…".to_owned(),
        Some(label) => format!("held-out {held_out}, {label}"),
        None => format!("held-out {held_out}, blind"),
    };
    let title = format!("Scores · {kind} · {}", centring(centre, is_blocked));
    let footer = session
        .outcome
        .as_ref()
        .map(|outcome| footer(app, outcome, width))
        .unwrap_or_default();
    let inner = frame(
        buffer,
        area,
        theme,
        app.focus == Pane::Scores,
        &title,
        footer,
    );
    let reason = match &session.outcome {
        Some(outcome) => outcome
            .evaluation
            .held_out
            .as_ref()
            .err()
            .map(|reason| (format!("no held-out score: {reason}"), theme.warning)),
        None if session.study.inputs.is_empty() => Some((
            format!(
                "Ratings alone make no model: that needs audio, MIDI or features under [songs] in the workspace. Page {} shows the listeners.",
                app.look.keys.key(Action::PageRatings)
            ),
            theme.dim,
        )),
        None => Some(
            session
                .failure
                .as_ref()
                .filter(|_| !session.fit.is_running())
                .map_or(("fitting…".to_owned(), theme.dim), |failure| {
                    (failure.to_string(), theme.bad)
                }),
        ),
    };
    if let Some((reason, style)) = reason {
        let training = session
            .evaluation()
            .and_then(|evaluation| evaluation.training.as_ref().ok())
            .map(|training| {
                let scores = session
                    .study
                    .outputs
                    .iter()
                    .zip(training.sums.all_r2())
                    .map(|(name, r2)| format!("{name} {}", brief(r2, 3)));
                span(
                    format!(
                        " R² on the training songs: {}",
                        scores.collect::<Vec<_>>().join(", ")
                    ),
                    Style::new(),
                )
                .into()
            });
        return write_lines(
            buffer,
            inner,
            wrap(&reason, width)
                .into_iter()
                .map(|line| span(format!(" {line}"), style).into())
                .chain(training),
        );
    }
    let Some(outcome) = &session.outcome else {
        return;
    };
    let name_width = session
        .study
        .outputs
        .iter()
        .map(|name| name.chars().count())
        .max()
        .unwrap_or(0)
        .clamp(7, 9 + width.saturating_sub(74));
    let header = format!(
        " {:name_width$}     R²  change {:>15} {:>10} {:>8} {:>7} {:>7}",
        "",
        format!(
            "{} over {held_out}",
            words::level(session.study.level.unwrap_or(USUAL_LEVEL))
        ),
        "no inputs",
        "ceiling",
        "within",
        "RMSE"
    );
    let row = |(output, name): (usize, &String)| {
        let (score, interval) = &outcome.scores[output];
        let interval = interval.map_or("–".to_owned(), |interval| {
            format!(
                "{} to {}",
                brief(Some(interval.low), 2),
                brief(Some(interval.high), 2)
            )
        });
        let ceiling = session
            .analyses
            .listeners
            .ceilings
            .get(output)
            .filter(|_| !is_blocked)
            .and_then(|ceiling| ceiling.bound(centre == Centre::Song));
        let [no_inputs, ceiling, within] =
            [outcome.no_inputs[output], ceiling, score.r2_within].map(|value| brief(value, 2));
        let line = Line::from(vec![
            span(format!(" {}", padded(name, name_width)), Style::new()),
            span(
                format!(" {:>6}  ", brief(score.r2, 3)),
                theme.title.patch(theme.model),
            ),
            outcome.r2_changes[output].map_or(Span::raw(" ".repeat(6)), |change| {
                arrow(change, true, brief(Some(change.abs()), 3), theme)
            }),
            span(
                format!(
                    " {interval:>15} {no_inputs:>10} {ceiling:>8} {within:>7} {:>7}",
                    significant(score.rmse.unwrap_or(f64::NAN), 3)
                ),
                Style::new(),
            ),
        ]);
        if is_stale {
            line.style(theme.dim)
        } else {
            line
        }
    };
    let first = app
        .editor
        .output
        .map_or(0, |output| (output + 2).saturating_sub(inner.height.into()));
    write_lines(
        buffer,
        inner,
        [span(header, theme.dim).into()].into_iter().chain(
            session
                .study
                .outputs
                .iter()
                .enumerate()
                .skip(first)
                .map(row),
        ),
    );
}
