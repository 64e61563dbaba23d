//! The shape of the source, where the compiler does not guard it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

type Imports = BTreeMap<String, BTreeSet<String>>;

/// For each top-level module of a crate, the other top-level modules that its code names.
fn imports(source: &Path) -> Imports {
    let path = regex::Regex::new(r"\bcrate::(\w+|\{[^;]*;)").unwrap();
    let head = regex::Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    let mut imports = Imports::new();
    for file in walkdir::WalkDir::new(source).into_iter().map(Result::unwrap) {
        let relative = file.path().strip_prefix(source).unwrap();
        if relative.extension().is_none_or(|extension| extension != "rs") || relative.ends_with("tests.rs") {
            continue;
        }
        let module = relative.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let text = std::fs::read_to_string(file.path()).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let named = imports.entry(module.into()).or_default();
        for found in path.captures_iter(code) {
            named.extend(head.captures_iter(&found[1]).map(|name| name[1].to_owned()).filter(|name| name != module));
        }
    }
    let modules = BTreeSet::from_iter(imports.keys().cloned());
    imports.values_mut().for_each(|named| named.retain(|name| modules.contains(name)));
    imports
}

#[test]
fn no_crate_has_a_circle_of_imports_among_its_top_level_modules() {
    for member in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap() {
        let source = member.unwrap().path().join("src");
        let mut left = imports(&source);
        // A module that imports nothing which is left is in no circle.
        while let Some((free, _)) = left.iter().find(|(_, named)| named.iter().all(|name| !left.contains_key(name))) {
            left.remove(&free.clone());
        }
        assert!(left.is_empty(), "there is a circle in {} among {:?}", source.display(), left.keys());
    }
}

#[test]
fn the_servers_core_imports_no_feature() {
    let server = imports(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../server/src")));
    assert_eq!(server["core"], BTreeSet::from(["config".to_owned()]));
    assert!(server["features"].contains("mission") && server["mission"].contains("core"));
}
