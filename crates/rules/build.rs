//! Turns the tables of programs and risks into JSON. Every hook reads them, and JSON is read several times as fast.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    for name in ["programs", "risks"] {
        let source = format!("src/call/{name}.toml");
        println!("cargo::rerun-if-changed={source}");
        let table: toml::Table = fs::read_to_string(source)?.parse()?;
        fs::write(Path::new(&env::var("OUT_DIR")?).join(format!("{name}.json")), serde_json::to_vec(&table)?)?;
    }
    Ok(())
}
