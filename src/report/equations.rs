//! A model's equations as lines of text.

use super::words::significant;
use crate::model::{Centre, Equation, Fitted};

pub fn lines(model: &Fitted, outputs: &[String]) -> Vec<String> {
    let description = model.describe(outputs);
    let centring = match model.structure.centre {
        Centre::Global => "Every signal is taken less its mean over the training songs.",
        Centre::Song => "Every signal is taken less its mean in the song.",
    };
    let mut lines = vec![description.legend.unwrap_or(centring).to_owned()];
    for paragraph in description.equations {
        lines.push(String::new());
        for Equation { left, terms, rest } in paragraph {
            if terms.is_empty() {
                lines.push(format!("{left} = {}", rest.as_deref().unwrap_or("0")));
                continue;
            }
            lines.push(format!("{left} ="));
            for (value, name) in terms {
                lines.push(format!(
                    "  {} {:<10} {name}",
                    if value < 0.0 { '-' } else { '+' },
                    significant(value.abs(), 4)
                ));
            }
            lines.extend(rest.map(|rest| format!("  + {rest}")));
        }
    }
    lines
}
