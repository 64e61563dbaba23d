//! What the managers' tests share.

use super::manager::{run, words};
use std::path::Path;

/// Writes a shell script that stands in for a program.
pub fn stand_in(path: &Path, script: &str) -> String {
    // A file that this process wrote could still be open in another test's child, and so too busy to run.
    let write = r#"mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    let path = path.to_str().unwrap();
    run(&words(&["sh", "-c", write, path, script])).unwrap();
    path.into()
}

/// Names that a home folder could have.
pub const AWKWARD_NAMES: [&str; 8] =
    ["plain", "Ada Lovelace", "o'brien", "o’brien", "$HOME ${x}", "50%h & [more]", "a=b; `c`", "Zoë 机"];
