//! `ask` and `wait`. Standard output is only what a script needs: the fork's id, or the answer.

use crate::attach;
use crate::mission::watch::{Watch, why_not_landed};
use crate::prelude::*;
use crate::user_file::read_text;
use forkdesk_api::clock::now;
use forkdesk_api::fork::FORK_RAISE;
use forkdesk_client::answer::{answer, has_a_remark};
use forkdesk_client::{files, proof};
use forkdesk_rules::fork::form::{self, Values};
use forkdesk_rules::fork::{ALLOW, Choice, Flag, Kind, Lines, Raise, Stakes, Status};
use forkdesk_rules::fork::{Fork, Ruling};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::input;

const EXIT_CODES: &str = "\
Exit codes when waiting:
  0  ruled: standard output has the labels picked, one a line, or the text or value asked for
  1  an error, such as a refusal, a desk that cannot be reached, or an allow that is not proved
  2  wrong arguments
  3  ruled, with nothing that was asked for: words in place of a pick, or a denied, edited or spent call
  4  still open when --timeout ran out
  5  ended with no ruling: withdrawn or expired
  6  still open, and the human made a remark: answer it, then `forkdesk wait`
  7  a landing whose evidence is stale, or whose landed commit is not HEAD: run the gate again";

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Ask {
    /// The decision, as one question
    title: String,
    /// An answer to pick from, such as now="Deploy now". Give two to eight, or none for an answer in words
    #[arg(short, long = "option", value_name = "LABEL=TEXT", value_parser = read_option)]
    options: Vec<Choice>,
    /// Ask for a text, wait, and print it
    #[arg(long, conflicts_with_all = ["options", "number", "form"])]
    text: bool,
    /// Ask for a number, wait, and print it
    #[arg(long, conflicts_with_all = ["options", "form"])]
    number: bool,
    /// Ask for the values of a flat JSON Schema object, in a file or on standard input with -. They are printed as JSON
    #[arg(long, value_name = "FILE")]
    form: Option<PathBuf>,
    /// A screenshot, diff, log or other file, or - for standard input. With an option's label in front, it goes on that option. Repeat for more
    #[arg(long, value_name = "[LABEL=]FILE")]
    attach: Vec<String>,
    /// What the human needs to know, as Markdown
    #[arg(long, allow_hyphen_values = true)]
    context: Option<String>,
    /// Read the context from a file, or from standard input with -
    #[arg(long, value_name = "FILE", conflicts_with = "context")]
    context_file: Option<PathBuf>,
    /// The option that you recommend
    #[arg(long, visible_alias = "recommend", value_name = "LABEL")]
    recommended: Option<String>,
    /// The option that you prefer, if it is not the one that you recommend
    #[arg(long, value_name = "LABEL")]
    lean: Option<String>,
    /// Mark the fork as provisional, and say why
    #[arg(long, value_name = "WHY")]
    flag: Option<String>,
    /// Work that waits for this answer. Repeat the flag for more
    #[arg(long, value_name = "WORK")]
    depends: Vec<String>,
    /// The project that the question belongs to, or "" for none [default: the repository's name]
    #[arg(long)]
    campaign: Option<String>,
    /// A retry key: asking again with the same key and content returns the same fork
    #[arg(long)]
    key: Option<String>,
    /// Lower numbers are shown first
    #[arg(long, allow_negative_numbers = true)]
    order: Option<i32>,
    /// Let several options be picked
    #[arg(long)]
    multi: bool,
    /// Use high for consent, spending, publishing or a live upgrade
    #[arg(long, value_name = "normal|high", value_parser = super::read::named::<Stakes>)]
    stakes: Option<Stakes>,
    /// Close the fork unanswered after this long
    #[arg(long, value_name = "SECONDS")]
    expires_in: Option<i64>,
    /// Wait for the answer, across restarts of the desk
    #[arg(long)]
    wait: bool,
    /// Wait for the answer, but no longer than this
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
}

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Wait {
    /// The id that `ask` printed
    id: String,
    /// Stop waiting after this long
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
}

pub fn deadline(timeout: Option<u32>) -> Option<Instant> {
    Some(Instant::now() + Duration::from_secs(timeout?.into()))
}

/// With no `=`, the text is its own label.
fn read_option(option: &str) -> Result<Choice> {
    let (label, text) = option.split_once('=').unwrap_or((option, option));
    Ok(Choice::new(label.trim(), text.trim()))
}

/// The one field of the form that `--number` makes. Its value is printed bare.
const NUMBER: &str = "number";

/// Puts each file on the option that it names, or else on the fork.
fn attach_all(raise: &mut Raise, given: &[String]) -> Result<()> {
    input::at_most("--attach", given.len(), limits::FILES)?;
    let mut taken = BTreeSet::new();
    for path in given {
        let on_an_option = path.split_once('=').and_then(|(label, path)| {
            Some((&mut raise.options.iter_mut().find(|option| option.label == label.trim())?.attachments, path))
        });
        let (attachments, path) = on_an_option.unwrap_or((&mut raise.attachments, path));
        let file = match path.split_once('=') {
            _ if path == "-" => attach::from_stream("input".into(), std::io::stdin())?,
            Some((label, _)) if !Path::new(path).exists() => {
                bail!("cannot attach {path}: no option is labelled {label:?}")
            }
            _ => attach::read(path.as_ref())?,
        };
        ensure!(path != "-" || file.data.as_deref() != Some(""), "there is nothing to attach on standard input");
        attachments.push(attach::named_apart(file, &mut taken));
    }
    Ok(())
}

/// What a script asked for, if the ruling has it: the picks, then any values, or the words if it asked for those.
fn answer_for_a_script(fork: &Fork, ruling: &Ruling) -> Option<String> {
    let content = fork.content();
    let words = ruling.words.as_deref().filter(|words| !words.trim().is_empty());
    let form = content.form();
    let values = match form.as_ref().map(|form| &form.fields[..]) {
        _ if content.takes_only_words() => return words.map(String::from),
        // A human may type the number where words go.
        Some([only]) if only.name == NUMBER => {
            let given = ruling.values.as_ref().and_then(|values| values.get(NUMBER).cloned());
            given.or_else(|| only.read(words?).ok()?).as_ref().map(form::plain)
        }
        _ => ruling.values.as_ref().map(|values| print::escaped(&json!(values).to_string())),
    };
    let is_whole = if content.options.is_empty() { values.is_some() } else { !ruling.choices.is_empty() };
    is_whole.then(|| Vec::from_iter(ruling.choices.iter().cloned().chain(values)).join("\n"))
}

impl Ask {
    fn form(&self) -> Result<Option<Values>> {
        let number = json!({"type": "object", "properties": {NUMBER: {"type": "number", "title": "Your answer"}}, "required": [NUMBER]});
        let from_a_file = self.form.as_deref().map(|file| anyhow::Ok(input::parse_json(read_text(file)?.as_bytes())?));
        let Some(schema) = from_a_file.transpose().context("cannot use --form")?.or(self.number.then_some(number))
        else {
            return Ok(None);
        };
        let schema = schema.as_object().filter(|schema| !schema.is_empty());
        Ok(Some(schema.context("--form must hold a JSON Schema object")?.clone()))
    }

    pub async fn run(self, target: &Target, printer: Printer) -> Result<ExitCode> {
        let mut raise = Raise {
            form: self.form()?,
            title: self.title,
            options: self.options,
            context: if let Some(file) = &self.context_file { Some(read_text(file)?) } else { self.context },
            recommended: self.recommended,
            lean: self.lean,
            flag: self.flag.map(Flag::Explained),
            depends: Some(Lines::Many(self.depends)),
            order: self.order,
            multi: self.multi,
            stakes: self.stakes,
            campaign: self.campaign.or_else(source::repository_here),
            key: self.key,
            expires_in: self.expires_in,
            ..Raise::default()
        };
        attach_all(&mut raise, &self.attach)?;
        let client = Client::connected(target)?;
        let raised = client.call_patiently(FORK_RAISE, &raise).await?;
        let id = raised.fork.id.clone();
        note(&format!("Asked: {}/fork/{id}", client.url));
        for hit in raised.precedents.iter().filter(|_| !printer.json) {
            note(&format!("Related ruling {}", print::precedent(hit)));
        }
        if self.wait || self.text || self.number || self.timeout.is_some() {
            return Wait { id: id.0, timeout: self.timeout }.run(target, printer).await;
        }
        printer.result(&raised, &id);
        Ok(ExitCode::SUCCESS)
    }
}

impl Wait {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<ExitCode> {
        let client = Client::connected(target)?;
        let id = ForkId(self.id.clone());
        let answer = answer(&client, &id, deadline(self.timeout));
        let mut waited = match Watch::of(&client, &id).await? {
            Some(watch) => tokio::select! {
                waited = answer => waited?,
                () = watch.keep_up() => unreachable!("the watch never ends"),
            },
            None => answer.await?,
        };
        let fork = &waited.fork;
        let picked = fork.ruling.as_ref().and_then(|ruling| answer_for_a_script(fork, ruling)).unwrap_or_default();
        let may_run_as_asked = fork.has_usable_grant(now()) && fork.allowed_action() == fork.content().action.as_ref();
        let not_landed = fork.ruling.as_ref().and_then(|_| why_not_landed(fork));
        let code = match fork.status {
            Status::Open if has_a_remark(&waited) => 6,
            Status::Open if fork.stale.is_some() => 7,
            Status::Open => 4,
            Status::Ruled if picked.is_empty() || (fork.kind == Kind::Approval && !may_run_as_asked) => 3,
            Status::Ruled if !fork.kind.is_raised_freely() && picked != fork.content().options[0].label => 3,
            Status::Ruled if not_landed.is_some() => 7,
            Status::Ruled => 0,
            Status::Withdrawn | Status::Expired => 5,
        };
        // The kind is the desk's word too, so an allow is proved whatever it is said to answer.
        if code == 0 && (fork.kind == Kind::Approval || picked == ALLOW) {
            let proved = proof::granted(&client, &id, fork, None).await?;
            ensure!(proved.allowed_action() == proved.content().action.as_ref(), proof::Unproved);
            waited.fork = proved;
        }
        let fork = &waited.fork;
        printer.result(&waited, if code == 7 { "" } else { &picked });
        // A remark that still has no answer is printed again, even if it was heard before.
        let heard = fork.unanswered_remark().map_or(waited.collected, |remark| waited.collected.min(remark.seq - 1));
        files::fetch_all(&client, fork.attached_after(heard), Duration::from_secs(120)).await;
        let told = print::answer(fork, heard);
        if !told.is_empty() {
            note(&told);
        }
        if let Some(successor) = &waited.successor {
            note(&format!("In force now: {}", print::precedent(successor)));
        }
        if let Some(why) = not_landed.filter(|_| code == 7) {
            note(&why);
        }
        if code == 4 {
            note(&format!("{0} is still open. `forkdesk wait {0}` waits again.", self.id));
        }
        super::collect_printed(&client, vec![fork.into()]).await;
        Ok(ExitCode::from(code))
    }
}
