//! macOS: a launchd agent. `load` and `unload` are not used, since they exit with 0 when they fail.

use super::manager::{Manager, NAME, run, words};
use crate::prelude::*;
use maud::html;

/// launchd kills a service that is still running 20 seconds after it was told to stop.
const LONGEST_STOP: Duration = Duration::from_secs(30);

pub struct Launchd {
    home: PathBuf,
    domain: String,
    launchctl: String,
}

impl Launchd {
    pub fn new(home: PathBuf) -> Result<Self> {
        let user = run(&words(&["/usr/bin/id", "-u"]))?;
        Ok(Self { home, domain: format!("gui/{user}"), launchctl: "launchctl".into() })
    }

    fn on_service(&self, verb: &str) -> Vec<String> {
        words(&[&self.launchctl, verb, &format!("{}/{NAME}", self.domain)])
    }

    fn is_loaded(&self) -> bool {
        run(&self.on_service("print")).is_ok()
    }
}

impl Manager for Launchd {
    fn file(&self) -> PathBuf {
        self.home.join("Library/LaunchAgents/forkdesk.plist")
    }

    fn text(&self, command: &[String]) -> String {
        let plist = html! {
            plist version="1.0" { dict {
                key { "Label" } string { (NAME) }
                key { "ProgramArguments" } array { @for word in command { string { (word) } } }
                key { "KeepAlive" } (maud::PreEscaped("<true/>"))
                key { "Umask" } integer { (0o077) }
                key { "StandardOutPath" } string { (self.log()) }
                key { "StandardErrorPath" } string { (self.log()) }
            } }
        };
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", plist.0)
    }

    fn start(&self) -> Vec<Vec<String>> {
        // A service that was ever disabled stays so, even after its file is removed, and cannot be bootstrapped.
        let bootstrap = words(&[&self.launchctl, "bootstrap", &self.domain, &self.file().to_string_lossy()]);
        vec![self.on_service("enable"), bootstrap]
    }

    fn stop(&self) -> Result<()> {
        if !self.is_loaded() {
            return Ok(());
        }
        run(&self.on_service("bootout"))?;
        // `bootout` returns while the desk is still stopping, and until it has gone `bootstrap` fails.
        let began = Instant::now();
        while self.is_loaded() {
            ensure!(began.elapsed() < LONGEST_STOP, "launchd has not stopped the desk");
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }

    fn log(&self) -> String {
        self.home.join("Library/Logs/forkdesk.log").display().to_string()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::super::testing::stand_in;
    use super::*;

    /// Like launchd, this keeps a service for a moment after `bootout`, and refuses to bootstrap one that it has.
    const LAUNCHCTL: &str = r#"cd "${0%/*}"
        [ -e "refuse-$1" ] && { echo "Operation not permitted" >&2; exit 1; }
        case "$1 $2" in
          "enable gui/501/forkdesk") touch enabled ;;
          "bootstrap gui/501") [ -e enabled ] && [ ! -e loaded ] && echo "$3" > loaded ;;
          "bootout gui/501/forkdesk") [ -e loaded ] || exit 3; (sleep 0.3; rm loaded) >/dev/null 2>&1 & ;;
          "print gui/501/forkdesk") [ -e loaded ] ;;
          *) exit 64 ;;
        esac"#;

    #[test]
    fn the_agent_starts_again_straight_after_it_stops_and_refusals_are_reported() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        let launchctl = stand_in(&home.join("launchctl"), LAUNCHCTL);
        let launchd = Launchd { home: home.into(), domain: "gui/501".into(), launchctl };
        for _ in 0..2 {
            launchd.stop().unwrap();
            launchd.start().iter().try_for_each(|command| run(command).map(drop)).unwrap();
        }
        assert_eq!(Path::new(std::fs::read_to_string(home.join("loaded")).unwrap().trim()), launchd.file());

        std::fs::write(home.join("refuse-bootout"), "").unwrap();
        assert!(launchd.stop().unwrap_err().to_string().ends_with("Operation not permitted"));
    }

    #[test]
    fn an_awkward_path_stays_one_argument() {
        let text = Launchd::new("/h".into()).unwrap().text(&words(&["/bin/forkdesk", "50% $off & <more>"]));
        assert!(text.contains("<string>50% $off &amp; &lt;more&gt;</string>"));
    }
}
