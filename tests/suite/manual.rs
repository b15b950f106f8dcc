//! The pages of the manual that are generated. `UPDATE_MANUAL=1 cargo test` writes them anew.

use affectid::internals::report::{Table, catalogue};
use affectid::internals::tui::KeyMap;

use crate::support::Sandbox;
use crate::support::systems::{INPUTS, OUTPUTS, plain};

const MARK: &str = "<!-- Generated from here on. -->\n";

fn markdown(table: &Table, code_columns: usize) -> String {
    let cell = |(column, cell): (usize, &String)| {
        if column < code_columns && !cell.is_empty() {
            format!("`{}`", cell.replace(' ', "` `"))
        } else {
            cell.clone()
        }
    };
    let rows: String = table
        .rows
        .iter()
        .map(|row| {
            format!(
                "| {} |\n",
                row.iter()
                    .enumerate()
                    .map(cell)
                    .collect::<Vec<_>>()
                    .join(" | ")
            )
        })
        .collect();
    format!(
        "\n| {} |\n|{}\n{rows}",
        table.header.join(" | "),
        "---|".repeat(table.header.len())
    )
}

fn check(page: &str, generated: &str) {
    let path = format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap();
    let expected = format!("{}{MARK}{generated}", text.split_once(MARK).unwrap().0);
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(path, expected).unwrap();
    } else {
        assert!(text == expected, "{page} is out of date");
    }
}

#[test]
fn the_features_page_is_the_catalogue() {
    check("features.md", &markdown(&catalogue::table(), 1));
}

#[test]
fn the_keys_page_is_the_key_map() {
    let tables = KeyMap::new(&Default::default()).unwrap().tables();
    check(
        "keys.md",
        &tables
            .iter()
            .map(|(group, table)| format!("\n### {group}\n{}", markdown(table, 2)))
            .collect::<String>(),
    );
}

/// The keys in `value`, but for the data's own names and a model's workspace keys.
fn keys_in(value: &serde_json::Value, keys: &mut Vec<String>) {
    for item in value.as_array().into_iter().flatten() {
        keys_in(item, keys);
    }
    for (key, item) in value.as_object().into_iter().flatten() {
        keys.extend(
            (!INPUTS.contains(&key.as_str()) && !OUTPUTS.contains(&key.as_str()))
                .then(|| key.clone()),
        );
        if key != "structure" {
            keys_in(item, keys);
        }
    }
}

#[track_caller]
pub fn assert_listed(result: &serde_json::Value) {
    let (page, mut keys) = (include_str!("../../docs/json.md"), Vec::new());
    keys_in(result, &mut keys);
    assert!(keys.len() > 3, "{result}");
    keys.retain(|key| !page.contains(&format!("`{key}`")));
    assert!(keys.is_empty(), "{keys:?}");
}

#[test]
fn the_json_page_lists_every_key() {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 12, 40), "sealed = ['song000']");
    let commands = "check, search, fit --open-seal, scan --nb 1 --nk 1 --save-as s, compare, steps, effects, series, ratings, features ., \
                    features --list, regress . --target valence --inputs loud --correlations";
    for command in commands.split(", ") {
        assert_listed(&sandbox.json(command));
    }
}
