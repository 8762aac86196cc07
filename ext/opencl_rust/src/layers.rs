//! Tests that imports go one way, between layers and between files.

#![allow(clippy::unwrap_used, reason = "these are tests")]

use std::collections::{BTreeMap, BTreeSet};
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

/// The folders of `compute`. Each may use those before it.
const COMPUTE_FOLDERS: [&str; 5] = ["model", "codegen", "exec", "ops", "ruby"];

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

/// The full path of everything that the file of `module` imports from this crate.
fn imports(module: &str, text: &str) -> Vec<String> {
    let parent = module.rsplit_once("::").map_or(module, |(parent, _)| parent);
    let mut paths = Vec::new();
    for rest in text.split("\nuse ").skip(1) {
        let statement: String = rest.split(';').next().unwrap().split_whitespace().collect();
        let statement = statement.replacen("super::", &format!("crate::{parent}::"), 1);
        let Some(statement) = statement.strip_prefix("crate::") else { continue };
        let (prefix, names) = statement.split_once('{').unwrap_or(("", statement));
        paths.extend(names.trim_end_matches('}').split(',').map(|name| format!("{prefix}{name}")));
    }
    paths
}

#[test]
fn a_layer_uses_only_those_below_it() {
    for (layer, allowed) in LAYERS {
        for (module, text) in modules_of(layer) {
            for (other, _) in LAYERS {
                let is_imported =
                    imports(&module, &text).iter().any(|path| path.starts_with(other));
                let is_used = is_imported || text.contains(&format!("crate::{other}::"));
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
fn a_folder_of_compute_uses_only_those_before_it() {
    for (index, folder) in COMPUTE_FOLDERS.iter().enumerate() {
        for (module, text) in modules_of(&format!("compute::{folder}")) {
            for later in &COMPUTE_FOLDERS[index + 1..] {
                assert!(!text.contains(&format!("compute::{later}::")), "{module} uses {later}");
            }
            assert!(*folder == "ruby" || !text.contains("magnus"), "{module} names magnus");
        }
    }
}

#[test]
fn no_two_files_import_each_other() {
    let modules: BTreeMap<_, _> = LAYERS.iter().flat_map(|(layer, _)| modules_of(layer)).collect();
    let mut edges = BTreeSet::new();
    for (module, text) in &modules {
        for path in imports(module, text) {
            let path = format!("{path}::");
            // The innermost module that the path lies in sorts last.
            let owner = modules.keys().rfind(|owner| path.starts_with(&format!("{owner}::")));
            edges.extend(owner.map(|owner| (module, owner)));
        }
    }
    let mutual: Vec<_> =
        edges.iter().filter(|(from, to)| from < to && edges.contains(&(to, from))).collect();
    assert!(mutual.is_empty(), "these import each other: {mutual:?}");
}
