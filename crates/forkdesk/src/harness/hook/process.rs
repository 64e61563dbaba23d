//! The harness's own process. A hook that runs for long must not outlive it.

use crate::harness::Harness;
use crate::harness::adapter::Adapter;
use crate::harness::adapter::claude::ClaudeCode;
use crate::prelude::*;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

const LOOK_EVERY: Duration = Duration::from_secs(2);
/// A harness may start its hooks through one of these, which lives for as long as the hook does.
const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"];

#[derive(Clone)]
pub struct Process {
    pub pid: Pid,
    name: String,
    parent: Option<Pid>,
    pub program: Option<PathBuf>,
}

fn look_at(pid: Pid, wanted: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted.without_tasks());
    Some(system)
}

impl Process {
    fn find(pid: Pid) -> Option<Self> {
        let system = look_at(pid, ProcessRefreshKind::nothing().with_exe(UpdateKind::Always))?;
        let process = system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie)?;
        Some(Self {
            pid,
            name: Path::new(process.name()).file_stem().unwrap_or_default().to_string_lossy().to_lowercase(),
            parent: process.parent(),
            program: process.exe().map(Path::to_owned),
        })
    }

    /// Whether Claude Code sits at its prompt, by the file in which it lists each process. That is no contract, so
    /// `None` is to be expected.
    pub fn is_at_its_prompt(&self) -> Option<bool> {
        let listing =
            std::fs::read(ClaudeCode.home().ok()?.join("sessions").join(format!("{}.json", self.pid))).ok()?;
        Some(serde_json::from_slice::<Value>(&listing).ok()?["status"].as_str()? == "idle")
    }

    /// `None` if it has gone already.
    pub fn of(harness: Harness) -> Option<Self> {
        if harness == Harness::ClaudeCode
            && let Some(pid) = std::env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok())
        {
            return Self::find(pid);
        }
        Self::parent()
    }

    /// Its command line.
    pub fn words(&self) -> Vec<String> {
        let system = look_at(self.pid, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always));
        let words = system.iter().filter_map(|system| system.process(self.pid)).flat_map(sysinfo::Process::cmd);
        words.map(|word| word.to_string_lossy().into()).collect()
    }

    /// The process that started this one.
    pub fn parent() -> Option<Self> {
        let parent = Self::find(Self::find(sysinfo::get_current_pid().ok()?)?.parent?)?;
        if SHELLS.contains(&parent.name.as_str()) {
            parent.parent.and_then(Self::find).or(Some(parent))
        } else {
            Some(parent)
        }
    }
}

/// Returns once the harness has gone, or `has_ended` says that the session has. Neither asks the desk.
pub async fn until_gone(harness: Option<&Process>, has_ended: impl Fn() -> bool) {
    while !has_ended() && is_alive(harness) {
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

pub fn is_alive(harness: Option<&Process>) -> bool {
    harness.is_some_and(|harness| Process::find(harness.pid).is_some())
}

/// Lets a process of ours tidy up before it ends. Windows has no such signal.
pub fn ask_to_end(id: u32) {
    let pid = Pid::from_u32(id);
    if let Some(system) = look_at(pid, ProcessRefreshKind::nothing()) {
        system.process(pid).map(|process| process.kill_with(sysinfo::Signal::Term));
    }
}
