//! Tests that imports go one way, between layers and between their folders.

#![allow(clippy::unwrap_used, reason = "these are tests")]

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Each layer, and the others that it may use.
const LAYERS: [(&str, &[&str]); 6] = [
    ("tables", &[]),
    ("cl", &["tables"]),
    ("vm", &[]),
    ("runtime", &["tables", "cl", "vm"]),
    ("api", &["tables", "cl", "vm", "runtime"]),
    ("compute", &["tables", "cl", "vm", "runtime", "api"]),
];

/// The folders of two layers. Each may use those before it.
const FOLDERS: [(&str, &[&str]); 2] = [
    ("cl", &["base", "objects", "queue", "memory", "program", "commands", "transfer"]),
    ("compute", &["model", "graph", "codegen", "exec", "ops", "ruby"]),
];

/// The text of each file of a layer, by the path of its module, such as `cl::queue`.
fn modules_of(layer: &str) -> BTreeMap<String, String> {
    let mut modules = BTreeMap::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    collect(&source.join(layer.replace("::", "/")), layer, &mut modules);
    assert!(!modules.is_empty(), "{layer} has no files");
    modules
}

fn collect(folder: &Path, parent: &str, modules: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_string_lossy();
        let module = if stem == "mod" { parent.to_string() } else { format!("{parent}::{stem}") };
        if path.is_dir() {
            collect(&path, &module, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            modules.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
}

#[test]
fn a_layer_uses_only_those_below_it() {
    for (layer, allowed) in LAYERS {
        for (module, text) in modules_of(layer) {
            for (other, _) in LAYERS {
                let is_used = text.contains(&format!("crate::{other}::"));
                assert!(
                    !is_used || other == layer || allowed.contains(&other),
                    "{module} uses {other}"
                );
            }
        }
    }
}

/// This is what makes a `Blocking` safe to run without the GVL.
#[test]
fn the_driver_layer_knows_nothing_of_ruby() {
    for (module, text) in modules_of("cl") {
        assert!(!text.contains("magnus") && !text.contains("rb_sys"), "{module} uses Ruby");
    }
}

#[test]
fn a_folder_uses_only_those_before_it() {
    for (layer, folders) in FOLDERS {
        for (index, folder) in folders.iter().enumerate() {
            for (module, text) in modules_of(&format!("{layer}::{folder}")) {
                for later in &folders[index + 1..] {
                    assert!(!text.contains(&format!("{layer}::{later}")), "{module} uses {later}");
                }
                assert!(*folder == "ruby" || !text.contains("magnus"), "{module} names magnus");
            }
        }
    }
}

/// This is what lets `cargo test` check schedules.
#[test]
fn the_graph_needs_neither_ruby_nor_a_driver() {
    for (module, text) in
        modules_of("compute::graph").into_iter().chain(modules_of("compute::model"))
    {
        let plain = ["scalar", "Number", "{Number, lock}"]
            .iter()
            .fold(text, |text, item| text.replace(&format!("cl::base::{item}"), ""));
        for layer in ["cl", "vm", "runtime", "api"] {
            assert!(!plain.contains(&format!("crate::{layer}::")), "{module} uses {layer}");
        }
    }
}
