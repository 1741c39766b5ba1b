//! Checks that no source file imports from a higher layer, and that no imports form a cycle.
//!
//! An import is any path that resolves to another file, through re-exports if necessary. A `mod`
//! declaration, a re-export and test code are not imports.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

/// The top-level modules, from the lowest layer to the highest.
const LAYERS: &[&[&str]] = &[
    &["util", "non_exhaustive"],
    &["message", "error"],
    &["filesystem"],
    &["runtime"],
    &["stats"],
    &["graph"],
    &["table", "input", "json"],
    &["convert", "density", "link_prediction"],
    &["cluster"],
    &["delta", "estimate", "sample", "generate"],
    &["history"],
    &["report"],
    &["cli"],
];

/// A module or an item, by its path segments.
type ItemPath = Vec<String>;
type ImportGraph = BTreeMap<ItemPath, BTreeSet<ItemPath>>;

#[derive(Default)]
struct SourceFile {
    /// The names that top-level `use` declarations bind.
    bindings: BTreeMap<String, ItemPath>,
    /// The paths outside re-exports.
    paths: Vec<ItemPath>,
}

/// Splits `source` into words and punctuation, omitting comment lines and the test module.
fn tokenize_source(source: &str) -> Vec<&str> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    code.lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| line.split_inclusive(is_separator))
        .flat_map(|token| <[_; 2]>::from(token.split_at(token.find(is_separator).unwrap_or(0))))
        .filter(|token| !token.trim().is_empty())
        .collect()
}

/// Consumes a path or a `use` tree, and returns each path with the name that it would bind.
fn parse_path_tree(tokens: &mut &[&str], mut path: ItemPath) -> Vec<(String, ItemPath)> {
    let first = *tokens.split_off_first().unwrap();
    if first == "{" && !path.is_empty() {
        let mut leaves = Vec::new();
        while tokens[0] != "}" {
            leaves.extend(parse_path_tree(tokens, path.clone()));
            *tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
        }
        *tokens = &tokens[1..];
        return leaves;
    }
    if first != "self" || path.is_empty() {
        path.push(first.to_owned());
    }
    match *tokens {
        [":", ":", remaining @ ..] => {
            *tokens = remaining;
            parse_path_tree(tokens, path)
        }
        ["as", alias, remaining @ ..] => {
            *tokens = remaining;
            vec![(alias.to_string(), path)]
        }
        _ => vec![(path.last().unwrap().clone(), path)],
    }
}

fn parse_source(source: &str) -> SourceFile {
    let all_tokens = tokenize_source(source);
    let mut tokens = &all_tokens[..];
    let mut file = SourceFile::default();
    while !tokens.is_empty() {
        let preceding = &all_tokens[..all_tokens.len() - tokens.len()];
        let count_tokens = |text| preceding.iter().filter(|&&token| token == text).count();
        for (name, path) in parse_path_tree(&mut tokens, Vec::new()) {
            if preceding.ends_with(&["use"]) && count_tokens("{") == count_tokens("}") {
                file.bindings.insert(name, path.clone());
            }
            if path.len() > 1 && !matches!(preceding, [.., "pub" | ")", "use"] | [.., "(", "in"]) {
                file.paths.push(path);
            }
        }
    }
    file
}

fn read_sources(directory: &Path, parent: &ItemPath, files: &mut BTreeMap<ItemPath, SourceFile>) {
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.clone();
        module.extend((!matches!(stem, "mod" | "lib")).then(|| stem.to_owned()));
        if matches!(stem, "tests" | "testing") {
            continue;
        } else if path.is_dir() {
            read_sources(&path, &module, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.insert(module, parse_source(&std::fs::read_to_string(path).unwrap()));
        }
    }
}

/// Returns the module that defines `path`, as written in `module`. A path into another crate
/// resolves to the module that names that crate.
fn resolve_path(
    files: &BTreeMap<ItemPath, SourceFile>,
    module: &[String],
    path: &[String],
) -> ItemPath {
    let Some((first, remaining)) = path.split_first() else { return module.to_vec() };
    let child = [module, &path[..1]].concat();
    match (first.as_str(), files[module].bindings.get(first)) {
        ("crate", _) => resolve_path(files, &[], remaining),
        ("self", _) => resolve_path(files, module, remaining),
        ("super", _) => resolve_path(files, &module[..module.len() - 1], remaining),
        _ if files.contains_key(&child) => resolve_path(files, &child, remaining),
        (_, Some(target)) if target[0] != *first => {
            resolve_path(files, module, &[target, remaining].concat())
        }
        _ => module.to_vec(),
    }
}

fn read_import_graph() -> ImportGraph {
    let mut files = BTreeMap::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut files);
    build_import_graph(&files)
}

fn build_import_graph(files: &BTreeMap<ItemPath, SourceFile>) -> ImportGraph {
    let list_imports = |(module, file): (&ItemPath, &SourceFile)| {
        let targets = file.paths.iter().map(|path| resolve_path(files, module, path));
        (module.clone(), targets.filter(|target| target != module).collect())
    };
    files.iter().map(list_imports).collect()
}

/// Returns a shortest cycle from `start` through modules that sort after it, so that no cycle is
/// reported twice.
fn find_cycle(graph: &ImportGraph, start: &ItemPath) -> Option<String> {
    let mut visited = BTreeSet::new();
    let mut queue = VecDeque::from([(start, start.join("::"))]);
    while let Some((module, chain)) = queue.pop_front() {
        for target in graph[module].range(start.clone()..) {
            let chain = format!("{chain} -> {}", target.join("::"));
            if target == start {
                return Some(chain);
            }
            queue.extend(visited.insert(target).then_some((target, chain)));
        }
    }
    None
}

#[test]
fn imports_nothing_from_higher_layer() {
    let get_layer = |module: &ItemPath| match module.first() {
        None => LAYERS.len(),
        Some(name) => LAYERS
            .iter()
            .position(|layer| layer.contains(&name.as_str()))
            .unwrap_or_else(|| panic!("{name} is missing from LAYERS")),
    };
    let mut violations = Vec::new();
    for (module, targets) in read_import_graph() {
        for target in targets.iter().filter(|target| get_layer(target) > get_layer(&module)) {
            violations.push(format!("{} -> {}", module.join("::"), target.join("::")));
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn has_no_import_cycle() {
    let graph = read_import_graph();
    let cycles = Vec::from_iter(graph.keys().filter_map(|module| find_cycle(&graph, module)));
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn resolves_imports_through_re_exports() {
    let to_path = |text: &str| Vec::from_iter(text.split_terminator("::").map(String::from));
    let sources = [
        ("", "pub use b::{Item as Alias};"),
        ("a", "use crate::{Alias, b::{self}};\n// crate::ignored\nfn f() { b::c::g(); }"),
        ("b", "mod c;\npub(crate) use c::Item;"),
        ("b::c", "use super::super::a::f;"),
    ];
    let files = sources.map(|(module, source)| (to_path(module), parse_source(source))).into();
    let graph = build_import_graph(&files);
    assert_eq!(graph[&to_path("a")], [to_path("b"), to_path("b::c")].into());
    assert!(graph[&to_path("b")].is_empty());
    assert_eq!(find_cycle(&graph, &to_path("a")).unwrap(), "a -> b::c -> a");
}
