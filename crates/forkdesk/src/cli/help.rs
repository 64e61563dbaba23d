//! The first page of `--help`. Clap lists commands under one heading only, so this lays out the list itself.

const GROUPS: [(&str, &[&str]); 6] = [
    ("Start here", &["up", "demo", "connect", "ask", "list", "doctor"]),
    ("Work as an agent or a script", &["wait", "run", "explain", "mission", "block", "menu", "call", "mcp", "client"]),
    ("Read and move decisions", &["show", "attachment", "search", "brief", "import", "export"]),
    ("Rule and steer from a terminal", &["login", "rule", "sessions", "tell", "pause", "resume"]),
    ("Set up", &["serve", "config", "service", "model", "huginn", "disconnect", "hook", "completions"]),
    ("Check and repair a desk", &["verify", "receipt", "backup", "restore", "rebuild", "migrate", "recover"]),
];

const FOOTER: &str = "\
A fork is a decision that an agent brings to the desk. A ruling is a human's signed answer to it.
`forkdesk help COMMAND` explains a command and its flags.";

pub fn grouped(program: clap::Command) -> clap::Command {
    let header = program.get_styles().get_header();
    let literal = program.get_styles().get_literal();
    let mut page = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (heading, names) in GROUPS {
        page += &format!("\n{header}{heading}:{header:#}\n");
        for name in names {
            let about = program.find_subcommand(name).and_then(clap::Command::get_about);
            page += &format!("  {literal}{name:13}{literal:#}{}\n", about.expect("a group names only commands"));
        }
    }
    page += &format!("\n{header}Options:{header:#}\n{{options}}\n\n{FOOTER}");
    program.help_template(page)
}
