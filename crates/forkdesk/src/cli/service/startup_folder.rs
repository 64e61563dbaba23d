//! Windows: a script in the Startup folder. A task that runs at logon needs an administrator, and this does not.

use super::manager::{Manager, NAME, words};
use crate::prelude::*;
use crate::shell::quote_for_powershell;
use sysinfo::{ProcessRefreshKind, RefreshKind, System, UpdateKind};

pub struct StartupFolder {
    pub config: PathBuf,
}

impl Manager for StartupFolder {
    fn file(&self) -> PathBuf {
        let mut file = self.config.clone();
        file.extend(["Microsoft", "Windows", "Start Menu", "Programs", "Startup", "forkdesk.cmd"]);
        file
    }

    fn text(&self, command: &[String]) -> String {
        let line = Vec::from_iter(command.iter().map(|word| quote_for_cmd(word))).join(" ");
        format!("@chcp 65001 >nul\r\n@start \"{NAME}\" /min {line}\r\n")
    }

    fn start(&self) -> Vec<Vec<String>> {
        // Opened as Explorer opens it, so that the desk holds none of our pipes and outlives our terminal.
        let open = format!("Invoke-Item -LiteralPath {}", quote_for_powershell(&self.file().to_string_lossy()));
        vec![words(&["powershell", "-NoProfile", "-Command", &open])]
    }

    /// Ours is the process with the script's very command line, which names a data folder that only one desk can hold.
    fn stop(&self) -> Result<()> {
        let script = std::fs::read_to_string(self.file())?;
        let command_lines = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
        let system = System::new_with_specifics(RefreshKind::nothing().with_processes(command_lines))?;
        for process in system.processes().values() {
            let command = Vec::from_iter(process.cmd().iter().map(|word| word.to_string_lossy().into_owned()));
            if self.text(&command) == script {
                ensure!(process.kill_and_wait().is_ok(), "cannot end process {}", process.pid());
            }
        }
        Ok(())
    }

    fn log(&self) -> String {
        "the minimised forkdesk window".into()
    }
}

fn quote_for_cmd(word: &str) -> String {
    // Backslashes before the closing quote are doubled, or the last would escape it.
    let last_backslashes = &word[word.trim_end_matches('\\').len()..];
    format!("\"{}{last_backslashes}\"", word.replace('%', "%%"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::super::manager::run;
    use super::super::testing::{AWKWARD_NAMES, stand_in};
    use super::*;
    use forkdesk_client::saved::write_private;
    use std::io::Read;
    use std::process::{Command, Stdio};

    #[test]
    fn an_awkward_path_stays_one_argument() {
        let text = StartupFolder { config: "/c".into() }.text(&words(&["forkdesk", "50% $off & <more>", r"D:\"]));
        assert!(text.contains(r#"/min "forkdesk" "50%% $off & <more>" "D:\\""#));
    }

    #[test]
    fn stopping_ends_the_scripts_process_and_no_other() {
        let home = tempfile::tempdir().unwrap();
        let startup = StartupFolder { config: home.path().into() };
        let command = |data| words(&["sh", "-c", "echo; read line", home.path().join(data).to_str().unwrap()]);
        let [mut ours, mut other] = ["50% Zoë's", "50% Zoë's too"].map(|data| {
            let mut shell = Command::new("sh");
            let mut shell =
                shell.args(&command(data)[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            shell.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            shell
        });
        write_private(&startup.file(), startup.text(&command("50% Zoë's")).as_bytes()).unwrap();

        startup.stop().unwrap();
        assert!(!matches!(ours.try_wait(), Ok(None)));
        startup.stop().unwrap();
        assert!(matches!(other.try_wait(), Ok(None)));
        other.wait().unwrap();
    }

    #[test]
    #[ignore = "needs pwsh"]
    fn powershell_opens_the_script_and_fails_without_it() {
        for name in AWKWARD_NAMES.into_iter().chain([r#"a "b""#]) {
            let home = tempfile::tempdir().unwrap();
            let startup = StartupFolder { config: home.path().join(name) };
            let own_home = format!("HOME={}", home.path().display());
            let pwsh = words(&["env", &own_home, "POWERSHELL_TELEMETRY_OPTOUT=1", "pwsh"]);
            let start = [&pwsh, &startup.start()[0][1..]].concat();
            assert!(run(&start).unwrap_err().to_string().contains("Cannot find path"));
            stand_in(&startup.file(), "echo opened");
            assert_eq!(run(&start).unwrap(), "opened", "{name}");
        }
    }
}
