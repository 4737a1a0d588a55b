//! Each layer of the crate imports only from those before it.

use std::path::{Path, PathBuf};

const LAYERS: [&str; 19] = [
    "base",
    "catalog",
    "notify",
    "mirror",
    "usage",
    "impact",
    "requests/model",
    "requests/policy",
    "requests/check",
    "requests/submit",
    "requests/review",
    "requests/publish",
    "requests",
    "manage",
    "repository",
    "gateway",
    "automation",
    "queries",
    "worker",
];

/// `path` has slashes. Whatever is in no layer, such as the facade, comes after them all.
fn rank(path: &str) -> usize {
    let holds = |layer: &&str| format!("{path}/").starts_with(&format!("{layer}/"));
    LAYERS.iter().position(holds).unwrap_or(LAYERS.len())
}

/// The paths in the tree that `text` starts with, so `a::{b, c}` gives `a/b` and `a/c`.
fn paths(text: &str) -> Vec<String> {
    let (mut found, mut stack, mut path) = (Vec::new(), Vec::new(), String::new());
    for char in text.chars() {
        match char {
            '{' if path.is_empty() || path.ends_with(':') => stack.push(path.clone()),
            ',' | '}' if !stack.is_empty() => {
                found.push(path);
                path = if char == '}' { stack.pop() } else { stack.last().cloned() }.unwrap();
            }
            _ if char.is_alphanumeric() || "_:".contains(char) => path.push(char),
            _ if char.is_whitespace() && !stack.is_empty() => {}
            _ => break,
        }
    }
    found.push(path);
    found.retain(|path| !path.is_empty() && !path.ends_with(':'));
    found.iter().map(|path| path.replace("::", "/")).collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// What `source`, the text of the module at `module`, takes from later layers.
fn upward_imports(module: &str, source: &str) -> Vec<String> {
    let lib = include_str!("../../src/lib.rs");
    let reexports: Vec<String> = lib.split(" use ").skip(1).flat_map(paths).collect();
    let home = |path: String| {
        let name = format!("/{}", path.split('/').next().unwrap());
        reexports.iter().find(|each| each.ends_with(&name)).cloned().unwrap_or(path)
    };
    let parent = module.rsplit_once('/').map_or("", |(parent, _)| parent);
    let absolute = source.split("crate::").skip(1).flat_map(paths).map(home);
    let relative = source.split("super::").skip(1).flat_map(paths);
    let relative = relative.map(|path| format!("{parent}/{path}"));
    absolute.chain(relative).filter(|path| rank(path) > rank(module)).collect()
}

#[test]
fn no_import_points_up() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut upward = Vec::new();
    for file in sources(&root) {
        let module = file.strip_prefix(&root).unwrap().with_extension("");
        let module = module.to_str().unwrap().trim_end_matches("/mod");
        let is_on_top = module == "lib" || module.starts_with("facade");
        assert!(rank(module) < LAYERS.len() || is_on_top, "{module}");
        let imports = upward_imports(module, &std::fs::read_to_string(&file).unwrap());
        upward.extend(imports.iter().map(|path| format!("{module} uses {path}")));
    }
    assert_eq!(upward, [] as [&str; 0]);
}

#[test]
fn an_import_that_points_up_is_found_however_it_is_spelled() {
    for (module, source, expected) in [
        ("base/audit", "use crate::{Actor, Result};", "catalog/Actor"),
        ("catalog/teams", "fn f(app: &crate::Workflow) {}", "facade/Workflow"),
        ("mirror/drift", "use crate::{base::Tx,\n requests::{find}};", "requests/find"),
        ("requests/policy", "use super::{model::Request, check::Push};", "requests/check/Push"),
    ] {
        assert_eq!(upward_imports(module, source), [expected]);
    }
}
