//! Where this program can be found later, by a hook or a service.

use crate::prelude::*;

/// Folders in which `npx`, `uvx`, `pnpm dlx`, `bunx` and `pipx run` keep what they run, and which they may empty.
const CACHES: [&str; 5] = ["_npx", "archive-v", "dlx", "bunx-", ".cache"];

fn is_in_a_cache(program: &Path) -> bool {
    let is_a_package = program.iter().any(|part| part == "node_modules")
        || program.ancestors().nth(2).is_some_and(|environment| environment.join("pyvenv.cfg").exists());
    is_a_package && program.iter().any(|part| CACHES.iter().any(|cache| part.to_string_lossy().starts_with(cache)))
}

fn running() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find this program's own path")
}

/// A full path, since a harness started from a dock or an editor has another PATH. Call [`keep`] before it is used.
pub fn path() -> Result<String> {
    let mut path = running()?;
    if is_in_a_cache(&path) {
        let folder = dirs::data_local_dir().context("cannot find your data folder; set HOME")?;
        path = folder.join("forkdesk-bin").join(format!("forkdesk{}", std::env::consts::EXE_SUFFIX));
    }
    Ok(path.to_str().context("this program's path is not Unicode; move it")?.into())
}

/// Copies this program out of a cache, if it runs from one. Returns its [`path`].
pub fn keep() -> Result<String> {
    let (running, path) = (running()?, path()?);
    let kept = Path::new(&path);
    let copy = || -> Result<()> {
        if kept == running || std::fs::read(kept).ok() == Some(std::fs::read(&running)?) {
            return Ok(());
        }
        let folder = kept.parent().context("it has no folder")?;
        std::fs::create_dir_all(folder)?;
        let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
        std::fs::copy(&running, &draft)?;
        // Windows lets a running program be renamed, but not replaced.
        if cfg!(windows) && kept.exists() {
            std::fs::rename(kept, kept.with_extension("old"))?;
        }
        Ok(draft.persist(kept)?)
    };
    copy().with_context(|| format!("cannot copy this program to {path}"))?;
    Ok(path)
}
