//! No modules of the workspace import each other in a circle.
//!
//! The rule holds among a crate's top-level modules, and among the children of each folder. A name
//! that a parent re-exports counts as its source's, and one that the parent defines is free to all its
//! children. Comments and `#[cfg(test)]` items do not count.
//!
//! This file needs only `std`, so it also runs without a build, from the workspace's root:
//!
//! ```sh
//! rustc --edition 2024 --test crates/latite/tests/module_cycles.rs -o target/cycles && target/cycles
//! ```

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::Path;

/// A module's path from the crate's root, or a path as it is written.
type Names = Vec<String>;

/// Splits Rust source into words and punctuation, without its comments and literals.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let past = |from: usize, end: &str| text[from..].find(end).map(|at| from + at + end.len());
        let word = text.find(|letter| !is_word(letter)).unwrap_or(text.len());
        let hashes = text[word..].len() - text[word..].trim_start_matches('#').len();
        let is_raw =
            ["r", "br", "cr"].contains(&&text[..word]) && text[word + hashes..].starts_with('"');
        let skipped = match first {
            '/' if text.starts_with("//") => past(2, "\n"),
            '/' if text.starts_with("/*") => past(2, "*/"),
            _ if is_raw => past(word + hashes + 1, &format!("\"{}", "#".repeat(hashes))),
            '"' => {
                let mut is_escaped = true;
                let end = text.find(|letter| {
                    let ends = letter == '"' && !is_escaped;
                    is_escaped = letter == '\\' && !is_escaped;
                    ends
                });
                end.map(|end| end + 1)
            }
            '\'' if text[1..].starts_with('\\') => past(3, "'"),
            '\'' if text.chars().nth(2) == Some('\'') => past(1, "'"),
            _ => first.is_whitespace().then_some(first.len_utf8()),
        };
        let length = if text.starts_with("::") { 2 } else { word.max(first.len_utf8()) };
        let (token, rest) = text.split_at(skipped.unwrap_or(length));
        tokens.extend(skipped.is_none().then_some(token));
        text = rest;
    }
    tokens
}

/// The length of the item that `tokens` start with: up to its `;`, or the end of its braces.
fn item_length(tokens: &[&str]) -> usize {
    let mut depth = 0;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(["(", "[", "{"].contains(&token));
        depth -= i32::from([")", "]", "}"].contains(&token));
        depth <= 0 && [";", "}"].contains(&token)
    });
    end.map_or(tokens.len(), |end| end + 1)
}

#[derive(Default)]
struct Module {
    /// Each name that a `use` brings in, with its path. A glob's name is `*`.
    imports: Vec<(String, Names)>,
    /// Every path in its text.
    paths: Vec<Names>,
}

impl Module {
    /// Reads the tree of one `use`.
    fn import(&mut self, tree: &[&str]) {
        let (mut path, mut prefixes, mut alias) = (Names::new(), vec![0], None);
        let mut tokens = tree.iter().copied().chain([","]);
        while let Some(token) = tokens.next() {
            let prefix = prefixes[prefixes.len() - 1];
            match token {
                "::" | "$" => {}
                "{" => prefixes.push(path.len()),
                "as" => alias = tokens.next(),
                "," | "}" | ";" => {
                    if path.len() > prefix {
                        path.pop_if(|last| last == "self");
                        let name = alias.take().unwrap_or(&path[path.len() - 1]).to_owned();
                        path.pop_if(|last| last == "*");
                        self.imports.push((name, path.clone()));
                        self.paths.push(path.clone());
                    }
                    prefixes.truncate(prefixes.len() - usize::from(token == "}"));
                    path.truncate(prefixes[prefixes.len() - 1]);
                }
                name => path.push(name.into()),
            }
        }
    }
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    /// Adds the module `here` and those within it. `load` gives the text of a module's file.
    fn read(&mut self, here: Names, mut rest: &[&str], load: &dyn Fn(&Names) -> String) {
        self.0.entry(here.clone()).or_default();
        let child = |name: &str| [&here[..], &[name.into()]].concat();
        while !rest.is_empty() {
            let mut length = 1;
            match *rest {
                ["#", "[", "cfg", "(", "test", ")", "]", ..] => length = item_length(rest),
                ["mod", name, ";", ..] => {
                    self.read(child(name), &tokens(&load(&child(name))), load)
                }
                ["mod", name, "{", ..] => {
                    length = item_length(rest);
                    self.read(child(name), &rest[3..length], load);
                }
                ["use", next, ..] if next != "<" => {
                    length = rest.iter().position(|&token| token == ";").unwrap();
                    self.0.get_mut(&here).unwrap().import(&rest[1..length]);
                }
                ["macro_export", ..] => {
                    let name =
                        rest[rest.iter().position(|&word| word == "macro_rules").unwrap() + 2];
                    let path = [&["crate".into()], &here[..]].concat();
                    self.0.get_mut(&[][..]).unwrap().imports.push((name.into(), path));
                }
                [_, "::", ..] => {
                    length +=
                        2 * rest[1..].chunks_exact(2).take_while(|pair| pair[0] == "::").count();
                    let path = rest[..length].iter().step_by(2).map(|&name| name.into()).collect();
                    self.0.get_mut(&here).unwrap().paths.push(path);
                    // What follows the last `::` may be a bracket.
                    length -= 1;
                }
                _ => {}
            }
            rest = &rest[length..];
        }
    }

    /// Follows a path that is written in `from`, and notes each module that it leads through.
    /// Returns the module that it names, if it names one.
    fn follow(&self, from: &Names, path: &[String], visited: &mut Vec<Names>) -> Option<Names> {
        let parent = |module: &Names| module[..module.len() - 1].to_vec();
        // A glob of the parent is searched as the parent. Any other glob counts as a whole.
        let sees_parent = self.0[from].imports.contains(&("*".into(), vec!["super".into()]));
        path.iter().enumerate().try_fold(from.clone(), |module, (index, name)| {
            let next = match name.as_str() {
                "crate" => Names::new(),
                "super" => parent(&module),
                "self" => module,
                _ => self.look_up(&module, name, visited).or_else(|| {
                    (index == 0 && sees_parent)
                        .then(|| self.look_up(&parent(from), name, visited))?
                })?,
            };
            visited.push(next.clone());
            Some(next)
        })
    }

    fn look_up(&self, module: &Names, name: &str, visited: &mut Vec<Names>) -> Option<Names> {
        let child = [&module[..], &[name.into()]].concat();
        if self.0.contains_key(&child) {
            return Some(child);
        }
        // An import can lead back to itself, as `use glob::glob` seems to.
        if visited.contains(&child) {
            return None;
        }
        visited.push(child);
        let (_, path) = self.0[module].imports.iter().find(|(own, _)| own == name)?;
        self.follow(module, path, visited)
    }

    /// A shortest cycle through each module that lies on one, with the import behind each step.
    fn cycles(&self) -> Vec<String> {
        let mut edges = BTreeMap::<Names, BTreeMap<Names, String>>::new();
        for (from, path) in
            self.0.iter().flat_map(|(at, own)| own.paths.iter().map(move |p| (at, p)))
        {
            let mut visited = Vec::new();
            self.follow(from, path, &mut visited);
            for to in visited {
                // Where the two paths part, they name siblings.
                if let Some(depth) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    let reason = format!("{} uses {}", from.join("::"), path.join("::"));
                    let targets = edges.entry(from[..=depth].into()).or_default();
                    targets.entry(to[..=depth].into()).or_insert(reason);
                }
            }
        }
        let shortest_through = |start: &Names| {
            let (mut queue, mut seen) = (VecDeque::from([(start, String::new())]), Vec::new());
            while let Some((at, way)) = queue.pop_front() {
                for (next, reason) in edges.get(at).into_iter().flatten() {
                    let way = format!("{way}\n    -> {}, as {reason}", next.join("::"));
                    if next == start {
                        return Some(start.join("::") + &way);
                    }
                    // A cycle is reported from its first module only.
                    if next > start && !seen.contains(&next) {
                        seen.push(next);
                        queue.push_back((next, way));
                    }
                }
            }
            None
        };
        edges.keys().filter_map(shortest_through).collect()
    }
}

fn cycles(root: &str, load: &dyn Fn(&Names) -> String) -> Vec<String> {
    let mut modules = Crate::default();
    modules.read(Names::new(), &tokens(root), load);
    modules.cycles()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let crates = Path::new(option_env!("CARGO_MANIFEST_DIR").unwrap_or("crates/latite")).join("..");
    let mut found = Vec::new();
    for folder in fs::read_dir(crates).unwrap().map(Result::unwrap) {
        let read = |file: String| fs::read_to_string(folder.path().join("src").join(file));
        let load = |module: &Names| {
            let path = module.join("/");
            read(format!("{path}.rs")).or_else(|_| read(format!("{path}/mod.rs"))).expect(&path)
        };
        let own = cycles(&read("lib.rs".into()).unwrap(), &load).into_iter();
        found.extend(own.map(|cycle| format!("{}: {cycle}", folder.file_name().display())));
    }
    assert!(found.is_empty(), "{} cycles:\n{}", found.len(), found.join("\n"));
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    let count = |b: &str| {
        let a = "pub struct A(crate::b::B); #[macro_export] macro_rules! m { () => {} }";
        let root = format!("mod a {{ {a} }} mod b {{ {b} }} pub use a::A as Alias; struct Root;");
        cycles(&root, &|_| unreachable!()).len()
    };
    for b in [
        "use crate::a::A;",
        "use super::{Root, a::{self}};",
        "use crate::{Alias, Root};",
        "fn f<'a>() { g('\"', crate::a::A::new()) }",
        "fn f() { crate::m!() }",
        "use super::*; type T = a::A;",
        "mod inner { use super::super::a::*; }",
        "mod x { use super::y::Y; } mod y { use super::X; } use x::X;",
    ] {
        assert_eq!(count(b), 1, "{b}");
    }
    for b in [
        "use crate::Root;",
        "/// [`crate::a::A`]\nconst TEXT: &str = \"\\\" crate::a::A\";",
        "#[cfg(test)] mod tests { use crate::a::A; }",
    ] {
        assert_eq!(count(b), 0, "{b}");
    }
}
