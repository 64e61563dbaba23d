//! Tells a repository from another in a folder of the same name, and one of its clones from another.

use super::git::Git;
use crate::prelude::*;

/// A repository keeps its first id in this file, so that moving it or adding a remote changes nothing.
const KEPT_IN: &str = "forkdesk-id";
/// How many local clones of clones are followed to their origin.
const MOST_STEPS: usize = 8;

pub fn of_clone(git: &Git) -> Result<String> {
    let machine = sysinfo::System::host_name().unwrap_or_default();
    Ok(digest::hash(format!("{machine} {}", git.common_folder()?.display())))
}

pub fn of_repository(git: &Git) -> Result<String> {
    let id = find(git, MOST_STEPS)?;
    let file = git.common_folder()?.join(KEPT_IN);
    if !file.exists() {
        // In a sandbox the folder may be read-only, and the id is then found again each time.
        let _ = std::fs::write(file, &id);
    }
    Ok(id)
}

/// A repository is known by its `origin` or, with none, by its place and its first commit.
fn find(git: &Git, steps_left: usize) -> Result<String> {
    let kept = std::fs::read_to_string(git.common_folder()?.join(KEPT_IN)).unwrap_or_default();
    if !kept.trim().is_empty() {
        return Ok(kept.trim().into());
    }
    let Some(origin) = git.text(&["remote", "get-url", "origin"]).ok().filter(|_| steps_left > 0) else {
        let first = git.text(&["rev-list", "--max-parents=0", "--first-parent", "HEAD"]).unwrap_or_default();
        return Ok(digest::hash(format!("{} {first}", of_clone(git)?)));
    };
    let on_this_disk = Git(git.0.join(origin.strip_prefix("file://").unwrap_or(&origin)));
    Ok(find(&on_this_disk, steps_left - 1).unwrap_or_else(|_| digest::hash(plain_address(&origin))))
}

/// The host and path of a remote, however it is reached.
fn plain_address(url: &str) -> String {
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remote_is_the_same_however_it_is_reached() {
        for url in [
            "git@Example.com:Team/shop.git",
            "https://me:token@example.com/team/shop/",
            "ssh://git@example.com:22/team/shop",
        ] {
            assert_eq!(super::plain_address(url), "example.com/team/shop");
        }
    }
}
