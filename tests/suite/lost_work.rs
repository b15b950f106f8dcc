//! No command or key replaces what the user made.

use affectid::internals::store;
use crossterm::event::Event;

use crate::support::systems::plain;
use crate::support::workbench::Workbench;
use crate::support::{Sandbox, assert_contains};

const MODELS: &str = "[models.mine]\nna = 1\ninputs = ['loud']\n\n[models.other]\nna = 3\n";

fn study() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_study(&plain(1, 5, 40), MODELS);
    sandbox
}

#[test]
fn no_result_is_written_over_a_file_of_the_study() {
    let sandbox = study();
    let contents = || {
        sandbox
            .files("")
            .into_iter()
            .map(|path| std::fs::read(path).unwrap())
            .collect::<Vec<_>>()
    };
    let before = contents();
    let commands = [
        "fit --save",
        "fit --export",
        "report -o",
        "plot . fit -o",
        "regress . --target valence --inputs loud --save",
    ];
    for command in commands {
        for file in [
            "ratings/song001.csv",
            "features/../features/song000.csv",
            "workspace.toml",
        ] {
            assert_contains(
                &sandbox.error(&format!("{command} {file}")),
                &[file, "is not replaced"],
            );
        }
    }
    assert_contains(&sandbox.error("fit --save m --export m"), &["two results"]);
    assert_contains(
        &sandbox.error("plot . fit -o features/new.csv"),
        &["would be read as this study's features"],
    );
    assert_eq!(before, contents());
    (0..2).for_each(|_| _ = sandbox.run("plot . fit -o fit.csv"));
}

#[test]
fn a_scan_or_a_search_replaces_a_model_only_when_told_to() {
    for command in ["scan --na 2 --nb 1 --nk 1", "search"] {
        let sandbox = study();
        assert_contains(
            &sandbox.error(&format!("{command} --save-as other")),
            &["`other`", "--replace"],
        );
        assert!(sandbox.read("workspace.toml").ends_with(MODELS));
        sandbox.run(&format!("{command} --save-as other --replace"));
        assert!(!sandbox.read("workspace.toml").contains("na = 3"));
        sandbox.run(&format!("{command} --save-as other"));
    }
}

#[test]
fn what_a_search_or_a_scan_chose_is_saved_under_a_new_name() {
    for (keys, name) in [
        ("G s", "found"),
        ("C enter s", "scanned"),
        ("G u 6 home enter s", "found"),
    ] {
        let sandbox = study();
        Workbench::open(&sandbox).press(keys);
        assert_contains(
            &sandbox.read("workspace.toml"),
            &[MODELS, &format!("[models.{name}]")],
        );
    }
}

#[test]
fn undo_brings_back_the_name_with_the_model() {
    let sandbox = study();
    let mut workbench = Workbench::open(&sandbox);
    workbench.press("] m o t h enter u s");
    assert_contains(
        &sandbox.read("workspace.toml"),
        &["[models.other]\nna = 3\n", "nk = 2"],
    );
    workbench.press("] ] S n e w enter u s");
    let saved = sandbox.read("workspace.toml");
    let (mine, new) = saved.split_once("[models.new]").unwrap();
    assert!(mine.contains("nk = 2") && new.contains("nk = 3"), "{saved}");
}

#[test]
fn a_restored_entry_is_never_saved_over_another_model() {
    for (keys, added) in [
        ("m o t h enter 6 end enter s", None),
        ("] m o t h enter 6 end k enter s", Some("[models.mine-2]")),
    ] {
        let sandbox = study();
        Workbench::open(&sandbox).press(keys);
        let saved = sandbox.read("workspace.toml");
        assert!(
            saved.contains("[models.other]\nna = 3\n")
                && added.is_none_or(|added| saved.contains(added)),
            "{saved}"
        );
    }
}

#[test]
fn an_unsaved_search_result_comes_back_under_its_own_name() {
    let sandbox = study();
    Workbench::open(&sandbox).press("G");
    Workbench::open(&sandbox).press("s");
    assert_contains(&sandbox.read("workspace.toml"), &[MODELS, "[models.found]"]);
}

#[test]
fn pasted_text_is_never_taken_for_keys() {
    let sandbox = study();
    let mut workbench = Workbench::open(&sandbox);
    let (draft, paste) = (
        workbench.app.session.draft.clone(),
        Event::Paste("a song\nsq".to_owned()),
    );
    workbench.app.input(&paste);
    workbench.press("S");
    workbench.app.input(&paste);
    assert!(
        workbench.app.session.draft == draft && sandbox.read("workspace.toml").ends_with(MODELS)
    );
    workbench.press("enter");
    assert_contains(&sandbox.read("workspace.toml"), &["[models.\"a song\"]"]);
}

#[test]
fn leftovers_of_killed_writers_are_cleared_and_live_drafts_are_not() {
    let sandbox = Sandbox::new();
    let [dead, live, foreign] = [
        ".affectid-aB3dE9",
        ".affectid-zzzzzz",
        ".affectid-notes.txt",
    ]
    .map(|name| sandbox.write(name, "x"));
    let writer = std::fs::File::open(&live).unwrap();
    writer.lock().unwrap();
    store::write(&sandbox.path("result"), "new").unwrap();
    assert_eq!(
        [dead, live, foreign].map(|path| path.exists()),
        [false, true, true]
    );
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};

    use super::*;

    #[test]
    fn a_link_is_written_through_and_never_replaced() {
        let sandbox = study();
        for (link, target) in [
            ("first", "second"),
            ("second", "out/new"),
            ("circle", "circle"),
            ("sly", "workspace.toml"),
        ] {
            symlink(target, sandbox.path(link)).unwrap();
        }
        for text in ["made", "replaced"] {
            store::write(&sandbox.path("first"), text).unwrap();
            assert_eq!(sandbox.read("out/new"), text);
        }
        assert!(store::write(&sandbox.path("circle"), "lost").is_err());
        assert_contains(&sandbox.error("fit --save sly"), &["is not replaced"]);
        assert!(
            ["first", "second", "circle", "sly"]
                .iter()
                .all(|link| sandbox.path(link).is_symlink())
        );
    }

    #[test]
    fn a_pipe_is_written_to_as_it_is() {
        let sandbox = Sandbox::new();
        let pipe = sandbox.path("pipe");
        assert!(
            std::process::Command::new("mkfifo")
                .arg(&pipe)
                .status()
                .unwrap()
                .success()
        );
        symlink("pipe", sandbox.path("link")).unwrap();
        let reader = std::thread::spawn(move || std::fs::read_to_string(pipe).unwrap());
        store::write(&sandbox.path("link"), "through").unwrap();
        assert_eq!(reader.join().unwrap(), "through");
        assert!(
            sandbox.path("link").is_symlink()
                && sandbox
                    .path("pipe")
                    .metadata()
                    .unwrap()
                    .file_type()
                    .is_fifo()
        );
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_link_to_an_open_file_that_has_no_name_is_written_through() {
        use std::os::fd::AsRawFd;
        let sandbox = Sandbox::new();
        let file = tempfile::tempfile_in(sandbox.path("")).unwrap();
        symlink(
            format!("/proc/self/fd/{}", file.as_raw_fd()),
            sandbox.path("link"),
        )
        .unwrap();
        store::write(&sandbox.path("link"), "through").unwrap();
        assert_eq!(std::io::read_to_string(file).unwrap(), "through");
        assert!(sandbox.path("link").is_symlink() && sandbox.files("").is_empty());
    }

    #[test]
    fn a_replaced_file_keeps_its_owner_and_permissions() {
        let sandbox = Sandbox::new();
        let path = sandbox.write("shared", "old");
        // Only root can give it away; for anyone else it stays their own.
        let _ = chown(&path, Some(4321), Some(4321));
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
        let standing = || {
            path.metadata()
                .map(|file| (file.uid(), file.gid(), file.mode()))
                .unwrap()
        };
        let before = standing();
        store::write(&path, "new").unwrap();
        assert_eq!(
            (standing(), sandbox.read("shared").as_str()),
            (before, "new")
        );
    }
}
