//! `service`: has the system's own manager keep the desk running from login.

use super::serve::Serve;
use crate::prelude::*;
use forkdesk_client::saved::write_private;
use maud::html;
use std::process::Command;

const NAME: &str = "forkdesk";

#[derive(Debug, clap::Subcommand)]
pub enum Service {
    /// Start the desk now and at every login, with these flags
    Install {
        #[command(flatten)]
        serve: Serve,
        /// Print what would be written and run, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Stop the desk and remove the service. Its data stays
    Uninstall,
}

/// What one system's manager needs.
#[derive(Debug, Serialize)]
struct Plan {
    file: PathBuf,
    text: String,
    start: Vec<Vec<String>>,
    stop: Vec<Vec<String>>,
    /// Where the desk's output goes, the link that claims it included.
    log: String,
}

impl Service {
    pub fn run(self, printer: Printer) -> Result<()> {
        let program = std::env::current_exe()?.to_str().context("the path to forkdesk is not UTF-8")?.to_owned();
        let Self::Install { serve, dry_run } = self else { return uninstall(&plan(&[program])?, printer) };
        let plan = plan(&[vec![program], serve.arguments()?].concat())?;
        if dry_run {
            let commands = Vec::from_iter(plan.start.iter().map(|command| command.join(" "))).join("\n");
            let text = format!("Would write {}:\n\n{}\nand run:\n{commands}", plan.file.display(), plan.text);
            printer.result(&plan, &text);
            return Ok(());
        }
        if plan.file.exists() {
            // The old service may be stopped already, which is no failure.
            for command in &plan.stop {
                let _ = run(command);
            }
        }
        write_private(&plan.file, plan.text.as_bytes())?;
        for command in &plan.start {
            run(command)?;
        }
        let text = format!(
            "The desk starts now and at every login. Check it with `forkdesk doctor`.\n\
             If nobody has claimed it yet, its link is in its log: {}",
            plan.log
        );
        printer.result(&plan, &text);
        Ok(())
    }
}

fn uninstall(plan: &Plan, printer: Printer) -> Result<()> {
    if !plan.file.exists() {
        printer.result(&json!({"removed": false}), "No service is installed.");
        return Ok(());
    }
    if let Some(error) = plan.stop.iter().find_map(|command| run(command).err()) {
        note(&format!("{error:#}"));
    }
    std::fs::remove_file(&plan.file)?;
    printer.result(&json!({"removed": true}), "The service is removed. The desk's data is where it was.");
    Ok(())
}

fn run(command: &[String]) -> Result<()> {
    let line = command.join(" ");
    let output =
        Command::new(&command[0]).args(&command[1..]).output().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

fn plan(command: &[String]) -> Result<Plan> {
    ensure!(!command.iter().any(|word| word.contains(['\n', '\r'])), "a path holds a line break");
    let (home, config) = dirs::home_dir().zip(dirs::config_dir()).context("cannot find your home folder")?;
    Ok(match std::env::consts::OS {
        "linux" => systemd(&config, command),
        "macos" => launchd(&home, command),
        "windows" => startup_folder(&config, command),
        other => bail!("there is no service manager known for {other}; run `forkdesk serve` from your own"),
    })
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).into()).collect()
}

fn systemd(config: &Path, command: &[String]) -> Plan {
    let quote = |word: &String| {
        format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$"))
    };
    let line: Vec<_> = command.iter().map(quote).collect();
    let systemctl = |args: &[&str]| words(&[&["systemctl", "--user"], args].concat());
    Plan {
        file: config.join("systemd/user/forkdesk.service"),
        text: format!(
            "[Unit]\nDescription=forkdesk\n\n[Service]\nExecStart={}\nRestart=on-failure\nRestartSec=2\nUMask=0077\n\n\
             [Install]\nWantedBy=default.target\n",
            line.join(" ")
        ),
        start: vec![systemctl(&["daemon-reload"]), systemctl(&["enable", "--now", NAME])],
        stop: vec![systemctl(&["disable", "--now", NAME])],
        log: format!("journalctl --user -u {NAME}"),
    }
}

fn launchd(home: &Path, command: &[String]) -> Plan {
    let file = home.join("Library/LaunchAgents/forkdesk.plist");
    let log = home.join("Library/Logs/forkdesk.log").display().to_string();
    let plist = html! {
        plist version="1.0" { dict {
            key { "Label" } string { (NAME) }
            key { "ProgramArguments" } array { @for word in command { string { (word) } } }
            key { "KeepAlive" } (maud::PreEscaped("<true/>"))
            key { "Umask" } integer { (0o077) }
            key { "StandardOutPath" } string { (log) }
            key { "StandardErrorPath" } string { (log) }
        } }
    };
    let launchctl = |verb| vec![words(&["launchctl", verb, "-w", &file.to_string_lossy()])];
    let text = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", plist.0);
    Plan { start: launchctl("load"), stop: launchctl("unload"), text, file, log }
}

/// A task that runs at logon needs an administrator, and the Startup folder does not.
fn startup_folder(config: &Path, command: &[String]) -> Plan {
    let file = config.join(r"Microsoft\Windows\Start Menu\Programs\Startup\forkdesk.cmd");
    let line: Vec<_> = command.iter().map(|word| format!("\"{}\"", word.replace('%', "%%"))).collect();
    let start = format!("Start-Process '{}'", file.to_string_lossy().replace('\'', "''"));
    Plan {
        text: format!("@chcp 65001 >nul\r\n@start \"{NAME}\" /min {}\r\n", line.join(" ")),
        start: vec![words(&["powershell", "-NoProfile", "-Command", &start])],
        stop: vec![words(&["taskkill", "/fi", &format!("WINDOWTITLE eq {NAME}")])],
        file,
        log: "the minimised forkdesk window".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_awkward_path_stays_one_argument_in_each_format() {
        let home = Path::new("/h");
        let command = words(&["/bin/forkdesk", "50% $off & <more>"]);
        assert!(systemd(home, &command).text.contains(r#"ExecStart="/bin/forkdesk" "50%% $$off & <more>""#));
        assert!(launchd(home, &command).text.contains("<string>50% $off &amp; &lt;more&gt;</string>"));
        assert!(startup_folder(home, &command).text.contains(r#"/min "/bin/forkdesk" "50%% $off & <more>""#));
    }
}
