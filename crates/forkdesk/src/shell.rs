//! Command lines for a shell to read, and reading them back.

use crate::prelude::*;

/// PowerShell takes a curly quote for a straight one.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Shell {
    Sh,
    #[value(name = "powershell")]
    PowerShell,
}

impl Default for Shell {
    fn default() -> Self {
        if cfg!(windows) { Self::PowerShell } else { Self::Sh }
    }
}

impl Shell {
    /// The line that runs `program`. None of `args` may need quoting.
    pub fn line(self, program: &str, args: &[&str]) -> Result<String> {
        let program = match self {
            Self::Sh => shlex::try_quote(program)?.into(),
            Self::PowerShell => {
                let program = if cfg!(windows) { program.replace('\\', "/") } else { program.into() };
                let is_plain = program.chars().all(|each| each.is_ascii_alphanumeric() || ":/._-".contains(each));
                // A bare path suits cmd.exe too. A quoted one is only a string to PowerShell, unless `&` calls it.
                if is_plain { program } else { format!("& {}", quote_for_powershell(&program)) }
            }
        };
        Ok(format!("{program} {}", args.join(" ")))
    }

    /// The shell that a line was written for, and its words.
    pub fn read(line: &str) -> Option<(Self, Vec<String>)> {
        let Some(quoted) = line.strip_prefix("& '") else { return Some((Self::default(), shlex::split(line)?)) };
        let (program, args) = quoted.rsplit_once("' ")?;
        let program = POWERSHELL_QUOTES
            .iter()
            .fold(program.to_owned(), |program, quote| program.replace(&format!("{quote}{quote}"), &quote.to_string()));
        Some((Self::PowerShell, [vec![program], shlex::split(args)?].concat()))
    }

    /// The words that have this shell run a line.
    pub fn running(self, line: &str) -> Vec<String> {
        let shell: &[&str] = match self {
            Self::Sh => &["sh", "-c"],
            Self::PowerShell if which::which("pwsh").is_ok() => &["pwsh", "-NoProfile", "-Command"],
            Self::PowerShell => &["powershell", "-NoProfile", "-Command"],
        };
        shell.iter().chain([&line]).map(|word| (*word).into()).collect()
    }
}

pub fn quote_for_powershell(word: &str) -> String {
    let doubled = |each: char| std::iter::repeat_n(each, if POWERSHELL_QUOTES.contains(&each) { 2 } else { 1 });
    format!("'{}'", String::from_iter(word.chars().flat_map(doubled)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(21), ..<_>::default() })]

        #[test]
        fn a_line_reads_back_as_its_words(program in "/[a-z '’‘\"$`&é%;]{1,12}", is_powershell: bool) {
            let shell = if is_powershell { Shell::PowerShell } else { Shell::Sh };
            let (_, words) = Shell::read(&shell.line(&program, &["hook", "codex"]).unwrap()).unwrap();
            prop_assert_eq!(words, [program.as_str(), "hook", "codex"]);
        }
    }
}
