//! Linux: a systemd user unit.

use super::manager::{Manager, NAME, run, words};
use crate::prelude::*;

pub struct Systemd {
    pub config: PathBuf,
}

impl Manager for Systemd {
    fn file(&self) -> PathBuf {
        self.config.join("systemd/user/forkdesk.service")
    }

    fn text(&self, command: &[String]) -> String {
        // In the program's own path systemd refuses quotes and does not undo `$$`. Such a path goes in as an argument.
        let is_plain = command[0].chars().all(|letter| letter.is_alphanumeric() || " /._-".contains(letter));
        let launcher = if is_plain { vec![] } else { words(&["/bin/sh", "-c", r#"exec "$0" "$@""#]) };
        let line = Vec::from_iter(launcher.iter().chain(command).map(|word| quote(word))).join(" ");
        format!(
            "[Unit]\nDescription={NAME}\n\n[Service]\nType=exec\nExecStart={line}\nSyslogIdentifier={NAME}\n\
             Restart=on-failure\nRestartSec=2\nUMask=0077\n\n[Install]\nWantedBy=default.target\n"
        )
    }

    fn start(&self) -> Vec<Vec<String>> {
        vec![systemctl(&["daemon-reload"]), systemctl(&["enable", "--now", NAME])]
    }

    fn stop(&self) -> Result<()> {
        run(&systemctl(&["disable", "--now", NAME])).map(drop)
    }

    fn log(&self) -> String {
        format!("journalctl --user -u {NAME}")
    }
}

fn systemctl(arguments: &[&str]) -> Vec<String> {
    words(&[&["systemctl", "--user"], arguments].concat())
}

fn quote(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$"))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::super::testing::{AWKWARD_NAMES, stand_in};
    use super::*;

    #[test]
    fn an_awkward_path_stays_one_argument() {
        let text = |command| Systemd { config: "/c".into() }.text(&words(command));
        assert!(text(&["/bin/forkdesk", "50% $off"]).contains("ExecStart=\"/bin/forkdesk\" \"50%% $$off\"\n"));
        assert!(
            text(&["/o'b/forkdesk"]).contains(r#"ExecStart="/bin/sh" "-c" "exec \"$$0\" \"$$@\"" "/o'b/forkdesk""#)
        );
    }

    #[test]
    #[ignore = "needs systemd-analyze"]
    fn systemd_accepts_the_unit_and_reads_a_command_that_runs() {
        for name in AWKWARD_NAMES.into_iter().chain([r#"a "b" \c"#]) {
            let home = tempfile::tempdir().unwrap();
            let program = stand_in(&home.path().join(name).join(NAME), r#"printf '%s|' "$@""#);
            let unit = home.path().join("forkdesk.service");
            std::fs::write(&unit, Systemd { config: "/c".into() }.text(&words(&[&program, "--data", name]))).unwrap();

            let verify = ["env", "SYSTEMD_LOG_LEVEL=debug", "systemd-analyze", "verify", unit.to_str().unwrap()];
            let dump = run(&words(&verify)).unwrap();
            let line = dump.lines().find_map(|line| line.trim().strip_prefix("Command Line: ")).unwrap();
            // systemd undoes `$$` only as it starts the program.
            let command = Vec::from_iter(shlex::split(line).unwrap().iter().map(|word| word.replace("$$", "$")));
            assert_eq!(run(&command).unwrap(), format!("--data|{name}|"));
        }
    }
}
