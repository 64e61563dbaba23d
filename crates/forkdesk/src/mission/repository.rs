//! A git repository: its blocks, their fingerprints on the branch that work lands on, and telling the desk of them.

use super::git::Git;
use super::identity;
use crate::prelude::*;
use crate::user_file::read_text;
use forkdesk_api::mission::{BLOCK_SET, REPOSITORY_SYNC, Synced};
use forkdesk_rules::Timestamp;
use forkdesk_rules::attachment::text_of;
use forkdesk_rules::mission::block::{Block, SetBlock, Tip};
use forkdesk_rules::mission::repository::SyncRepository;

const FILE: &str = ".forkdesk.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    trunk: Option<String>,
    blocks: Option<BTreeMap<String, Vec<String>>>,
}

impl Declared {
    fn read(text: &str) -> Result<Self> {
        let Self { trunk, mut blocks } = toml::from_str(text)?;
        if let Some(blocks) = &mut blocks {
            ensure!(
                !blocks.is_empty() && blocks.values().all(|paths| !paths.is_empty()),
                "it needs blocks, each with paths"
            );
            blocks.values_mut().flatten().for_each(|path| *path = path.trim().replace('\\', "/"));
        }
        Ok(Self { trunk: trunk.map(|name| name.trim().into()), blocks })
    }

    fn at(git: &Git, commit: &str) -> Option<Self> {
        Self::read(&text_of(&git.bytes(&["cat-file", "blob", &format!("{commit}:{FILE}")], &[]).ok()?)?).ok()
    }
}

pub struct Repository {
    pub git: Git,
    pub folder_name: String,
    pub branch: Option<String>,
    pub checkout: String,
    /// The branch that work lands on, unless it names another.
    pub trunk: Option<String>,
    /// The paths of each block, by its own name. That is empty if the repository is one block.
    pub(super) blocks: BTreeMap<String, Vec<String>>,
}

/// One block, on the branch that work is to land on.
#[derive(Clone)]
pub struct Scope {
    /// Its name at the desk.
    pub block: String,
    pub onto: Option<String>,
    pub(super) paths: Vec<String>,
}

impl Repository {
    pub fn here() -> Result<Self> {
        let git = Git(Git(".".into()).text(&["rev-parse", "--show-toplevel"])?.into());
        let folder_name = source::of(None, &git.0).repository.context("cannot tell the repository's name")?;
        let branch = git.text(&["branch", "--show-current"]).ok().filter(|name| !name.is_empty());
        let file = git.0.join(FILE);
        let text = if file.exists() { read_text(&file)? } else { String::new() };
        let Declared { trunk, blocks } = Declared::read(&text).with_context(|| format!("cannot use {FILE}"))?;
        let mut blocks = blocks.unwrap_or_else(|| [(String::new(), vec![".".into()])].into());
        let trunk = trunk.or_else(|| usual_trunk(&git));
        // A branch that redraws a block would otherwise move it for its siblings.
        let elsewhere = trunk.as_ref().filter(|trunk| branch.as_ref() != Some(trunk));
        let on_the_trunk = elsewhere.and_then(|trunk| Declared::at(&git, &tip_of(&git, trunk)?)?.blocks);
        for (name, paths) in on_the_trunk.unwrap_or_default() {
            blocks.entry(name).and_modify(|own| *own = paths);
        }
        Ok(Self { checkout: identity::of_clone(&git)?, git, folder_name, branch, trunk, blocks })
    }

    pub fn head(&self) -> Result<String> {
        self.git.commit("HEAD").context("this repository has no commit yet")
    }

    /// Changes whenever a branch moves, here or as fetched.
    pub(super) fn state_of_branches(&self) -> Result<String> {
        self.git.text(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes"])
    }

    /// Tells the desk where the branches are, and learns this repository's name there.
    pub async fn sync_branches(&self, client: &Client) -> Result<Synced> {
        let (count, format) = (format!("--count={}", limits::BRANCHES), "--format=%(refname:lstrip=2) %(objectname)");
        let listed = self.git.text(&["for-each-ref", "--sort=-committerdate", &count, format, "refs/heads"])?;
        let branches = listed.lines().filter_map(|line| line.split_once(' '));
        let clone = SyncRepository {
            name: self.folder_name.clone(),
            id: identity::of_repository(&self.git)?,
            checkout: self.checkout.clone(),
            branches: branches.map(|(name, commit)| (name.into(), commit.into())).collect(),
        };
        Ok(client.call(REPOSITORY_SYNC, &clone).await?)
    }

    /// Every block on the branch `onto`, or else on the trunk. `name` is the repository's at the desk.
    pub fn scopes(&self, name: &str, onto: Option<&str>) -> Vec<Scope> {
        let onto = onto.or(self.trunk.as_deref());
        let suffix = onto.filter(|onto| self.trunk.as_deref() != Some(onto)).map(|onto| format!("@{onto}"));
        let scope = |(own, paths): (&String, &Vec<String>)| Scope {
            block: [name, if own.is_empty() { "" } else { "/" }, own, suffix.as_deref().unwrap_or_default()].concat(),
            onto: onto.map(String::from),
            paths: paths.clone(),
        };
        self.blocks.iter().map(scope).collect()
    }

    /// The block that is `wanted`, by its own name or the desk's. With none named, there must be only one.
    pub fn scope(&self, name: &str, wanted: Option<&str>, onto: Option<&str>) -> Result<Scope> {
        let on_the_trunk = self.scopes(name, None);
        let target_in =
            |wanted| on_the_trunk.iter().find_map(|scope| str::strip_prefix(wanted, &scope.block)?.strip_prefix('@'));
        let scopes = self.scopes(name, onto.or_else(|| target_in(wanted?)));
        let is_wanted =
            |(own, scope): &(&String, &Scope)| wanted.is_none_or(|wanted| wanted == *own || wanted == scope.block);
        match Vec::from_iter(self.blocks.keys().zip(&scopes).filter(is_wanted))[..] {
            [(_, scope)] => Ok(scope.clone()),
            _ if onto.is_some() && self.scope(name, wanted, None).is_ok() => {
                bail!("a mission cannot change the branch that it lands on; begin another with --mission")
            }
            _ => bail!(
                "name one of this repository's blocks: {}",
                Vec::from_iter(scopes.iter().map(|scope| &*scope.block)).join(", ")
            ),
        }
    }

    /// The scope that has this name at the desk, found without asking what the desk calls the repository.
    pub(super) fn scope_named(&self, block: &str, onto: Option<&str>) -> Option<Scope> {
        let is_named = |scope: &Scope| block.strip_suffix(&scope.block).is_some_and(|name| !name.contains('/'));
        Some(Scope { block: block.into(), ..self.scopes("", onto).into_iter().find(is_named)? })
    }

    /// The commit that work would land on.
    pub(super) fn target(&self, scope: &Scope) -> Result<String> {
        let Some(onto) = &scope.onto else { return self.head() };
        tip_of(&self.git, onto).with_context(|| format!("there is no branch {onto:?} to land on"))
    }

    /// The same branch on the remote, as it was last fetched.
    pub(super) fn pushed(&self, scope: &Scope) -> Option<String> {
        self.git.fetched(scope.onto.as_ref()?)
    }

    fn list(&self, commit: &str, paths: &[String]) -> Result<Vec<u8>> {
        self.git.bytes(&["ls-tree", "-r", "-z", commit, "--"], paths)
    }

    /// A hash of the block's content, names and modes in a commit, so it is the same in every clone.
    fn fingerprint(&self, scope: &Scope, commit: &str) -> Result<String> {
        Ok(digest::hash(self.list(commit, &scope.paths)?))
    }

    /// The hash that the desk would keep of the block, if it were synced at this commit.
    pub(super) fn boundary_hash(&self, scope: &Scope, commit: &str) -> Result<String> {
        self.fingerprint(scope, commit).map(digest::hash)
    }

    pub async fn sync_block(&self, client: &Client, scope: &Scope) -> Result<Block> {
        let target = self.target(scope)?;
        for path in &scope.paths {
            // A mistyped path would make a block that never moves.
            let is_in = |commit| self.list(commit, std::slice::from_ref(path)).is_ok_and(|files| !files.is_empty());
            ensure!(
                is_in("HEAD") || is_in(&target),
                "{path:?} of the block {} is no file or folder at HEAD",
                scope.block
            );
        }
        let listed =
            self.git.text(&["rev-list", "--timestamp", &format!("--max-count={}", limits::COMMITS), &target])?;
        let latest = Vec::from_iter(listed.lines().filter_map(|line| line.split_once(' ')));
        let seconds = latest.first().and_then(|(seconds, _)| seconds.parse().ok()).unwrap_or(0);
        let commits = latest.into_iter().map(|(_, commit)| commit.into()).collect();
        let is_unpushed = self.pushed(scope).is_some_and(|pushed| pushed != target);
        let tip = Tip { checkout: self.checkout.clone(), commits, at: Timestamp::default().plus(seconds), is_unpushed };
        let set = SetBlock { block: scope.block.clone(), boundary: self.fingerprint(scope, &target)?, tip: Some(tip) };
        Ok(client.call(BLOCK_SET, &set).await?.block)
    }

    /// Reports the branches, and then the blocks on the trunk and wherever else work waits to land.
    pub async fn sync(&self, client: &Client, only: Option<&str>) -> Result<Vec<Block>> {
        let Synced { name, mut targets } = self.sync_branches(client).await?;
        targets.retain(|onto| self.trunk.as_ref() != Some(onto));
        let mut scopes = match only {
            Some(block) => vec![self.scope(&name, Some(block), None)?],
            None => self.scopes(&name, None),
        };
        let others = targets.iter().filter(|_| only.is_none()).flat_map(|onto| self.scopes(&name, Some(onto)));
        scopes.extend(others.filter(|scope| self.target(scope).is_ok()));
        let mut blocks = Vec::new();
        for scope in &scopes {
            blocks.push(self.sync_block(client, scope).await?);
        }
        Ok(blocks)
    }

    /// Where git keeps something of this checkout's, such as a hook.
    pub fn private(&self, name: &str) -> Result<PathBuf> {
        Ok(self.git.0.join(self.git.text(&["rev-parse", "--git-path", name])?))
    }

    pub fn shares_its_hooks(&self) -> bool {
        self.git.text(&["config", "--get", "core.hooksPath"]).is_ok()
    }
}

/// The commit of a local branch, unless the fetched one is ahead of it.
fn tip_of(git: &Git, branch: &str) -> Option<String> {
    match (git.commit(&format!("refs/heads/{branch}")), git.fetched(branch)) {
        (Some(local), Some(fetched)) if git.is_ancestor(&local, &fetched) => Some(fetched),
        (local, fetched) => local.or(fetched),
    }
}

/// The default branch of `origin`, or a branch with a usual name, or else the branch of the main worktree.
fn usual_trunk(git: &Git) -> Option<String> {
    let remote = git.text(&["symbolic-ref", "refs/remotes/origin/HEAD"]).ok();
    let remote = remote.and_then(|name| Some(name.strip_prefix("refs/remotes/origin/")?.to_owned()));
    let exists = |name: &&str| {
        ["heads", "remotes/origin"].iter().any(|place| git.commit(&format!("refs/{place}/{name}")).is_some())
    };
    let usual = || ["main", "master", "trunk"].into_iter().find(exists).map(String::from);
    let checked_out = || Git(git.common_folder().ok()?).text(&["symbolic-ref", "--short", "HEAD"]).ok();
    remote.or_else(usual).or_else(checked_out)
}
