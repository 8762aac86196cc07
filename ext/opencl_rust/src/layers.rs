//! Tests of the source's structure. Imports go one way: between layers, between their folders, and between the files
//! of `compute`. No two types share a name.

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

/// The folders of two layers. A folder may import only from the folders before it.
const FOLDERS: [(&str, &[&str]); 2] = [
    ("cl", &["base", "objects", "queue", "memory", "program", "commands", "transfer"]),
    (
        "compute",
        &["model", "graph", "codegen", "memory", "programs", "arrays", "ops", "gradients", "ruby"],
    ),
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

/// A `Blocking` is safe to run without the GVL because `cl`, which makes it, cannot call Ruby.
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

/// `cargo test` has no Ruby and no driver, and must be able to check schedules.
#[test]
fn the_graph_needs_neither_ruby_nor_a_driver() {
    for (module, text) in
        modules_of("compute::graph").into_iter().chain(modules_of("compute::model"))
    {
        let plain = ["scalar", "Number"]
            .iter()
            .fold(text, |text, item| text.replace(&format!("cl::base::{item}"), ""));
        for layer in ["cl", "vm", "runtime", "api"] {
            assert!(!plain.contains(&format!("crate::{layer}::")), "{module} uses {layer}");
        }
    }
}

/// The core returns errors of its own, which only `ruby` turns into exceptions.
#[test]
fn only_the_classes_of_compute_raise() {
    for (module, text) in modules_of("compute") {
        let raises = text.contains("raise!(")
            || imports(&module, &text).iter().any(|path| path == "vm::Result");
        assert!(!raises || module.starts_with("compute::ruby"), "{module} returns Ruby's errors");
    }
}

/// The arena keeps explicit counts of each value's users. A pointer's count would also include passing clones.
#[test]
fn no_file_of_compute_asks_who_shares_a_pointer() {
    for (module, text) in modules_of("compute") {
        for question in ["strong_count", "weak_count", "try_unwrap", "Rc::get_mut", "Arc::get_mut"]
        {
            assert!(!text.contains(question), "{module} uses {question}");
        }
    }
}

/// Each layer has an `Error` and a `Result`, as Rust's own modules do.
#[test]
fn no_name_means_two_types() {
    let mut homes: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (module, text) in LAYERS.iter().flat_map(|(layer, _)| modules_of(layer)) {
        for name in text.lines().filter_map(declared_type) {
            homes.entry(name.into()).or_default().push(module.clone());
        }
    }
    assert!(homes.contains_key("Layout"), "types are not being found");
    homes.retain(|name, modules| modules.len() > 1 && name != "Error" && name != "Result");
    assert!(homes.is_empty(), "these names mean several types: {homes:#?}");
}

/// The name of the type that a line declares at the top level of its file.
fn declared_type(line: &str) -> Option<&str> {
    let is_public = line.starts_with("pub");
    let item = ["struct ", "enum ", "union ", "trait ", "type "].iter().find_map(|keyword| {
        let (before, rest) = line.split_once(keyword)?;
        (is_public || before.is_empty()).then_some(rest)
    })?;
    item.split(|letter: char| !letter.is_alphanumeric()).next()
}

/// The paths of all that a file imports from this crate, such as `compute::graph::Node`.
fn imports(module: &str, text: &str) -> Vec<String> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let statements = code.split("\nuse ").skip(1).chain(code.split("\npub use ").skip(1));
    let mut paths = Vec::new();
    for statement in statements {
        let statement: String = statement.split(';').next().unwrap().split_whitespace().collect();
        let statement = statement
            .strip_prefix("crate::")
            .map_or(format!("{module}::{statement}"), str::to_string);
        let (parent, names) = statement.split_once('{').unwrap_or(("", &statement));
        let names = names.split([',', '}']).filter(|name| !name.is_empty());
        paths.extend(names.map(|name| format!("{parent}{name}").replace("::self", "")));
    }
    paths
}

/// The file that defines what `path` names, even if a `mod.rs` passes it on.
fn home(path: &str, modules: &BTreeMap<String, String>) -> Option<String> {
    if modules.contains_key(path) {
        return Some(path.into());
    }
    let (parent, name) = path.rsplit_once("::")?;
    let Some(text) = modules.get(parent) else { return home(parent, modules) };
    let passed_on = text
        .split("\npub use ")
        .skip(1)
        .map(|rest| format!("\nuse {}", rest.split(';').next().unwrap()));
    let origin = passed_on
        .flat_map(|statement| imports(parent, &statement))
        .find(|origin| origin.ends_with(&format!("::{name}")));
    origin.map_or(Some(parent.into()), |origin| home(&origin, modules))
}

#[test]
fn the_files_of_compute_form_no_circle() {
    let modules = modules_of("compute");
    let uses = |(module, text): (&String, &String)| {
        let homes = imports(module, text).into_iter().filter_map(|path| home(&path, &modules));
        (module.clone(), homes.filter(|home| home != module).collect())
    };
    let mut left: BTreeMap<String, BTreeSet<String>> = modules.iter().map(uses).collect();
    assert!(
        left["compute::arrays::flush"].contains("compute::memory::block"),
        "imports are not being found"
    );
    // A file that uses none of the others is in no circle, nor is one that none of them uses.
    while let Some(outside) = left.keys().find(|module| {
        !left[*module].iter().any(|used| left.contains_key(used))
            || !left.values().any(|used| used.contains(*module))
    }) {
        left.remove(&outside.clone());
    }
    let circles: Vec<_> = left
        .iter()
        .map(|(module, used)| {
            (module, Vec::from_iter(used.iter().filter(|used| left.contains_key(*used))))
        })
        .collect();
    assert!(circles.is_empty(), "these use each other: {circles:#?}");
}
