//! The agent's side: posting a letter.

use super::block::Block;
use super::{Evidence, Gate, Letter, Mission, Mover, Phase, Postmark, Text, Verdict};
use crate::attachment::{self, Attachment};
use crate::fork::{Content, Source, Stakes};
use crate::identity::Identity;
use crate::ledger::Terms;
use crate::ledger::prelude::*;
use crate::limits::LETTERS;
use crate::text;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Post {
    /// A name of yours for this piece of work.
    pub mission: String,
    /// Counts from 1.
    pub seq: usize,
    /// The id of the letter before this one.
    pub prev: Option<String>,
    /// Open in `judging` or `executing`. `landed` and `archived` are the human's.
    pub phase: Phase,
    /// The part of the project that the work is in. It is the same in every letter.
    pub block: String,
    /// Given in the first letter.
    pub campaign: Option<String>,
    pub title: Option<String>,
    /// Markdown.
    pub summary: Option<String>,
    pub verdict: Option<Verdict>,
    /// How many you have spent since your last letter.
    pub tokens: Option<i64>,
    /// URLs, such as a pull request's.
    #[serde(default)]
    pub links: Vec<String>,
    /// For `merge_wait`: a check that exited 0.
    pub gate: Option<Gate>,
    /// For `merge_wait`: the block's version when you ran the check.
    pub boundary_version: Option<i64>,
    /// For `merge_wait`: a later check that failed, which the human must see.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_gate: Option<Gate>,
    /// For `merge_wait`: files for the landing, such as the diff or a screenshot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// For `merge_wait`: the session whose hooks bring you the ruling.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
}

#[derive(Debug)]
pub enum Posting {
    /// The landing's raise or revision, if there is one, and then the letter.
    New(Vec<Change>),
    Repeat,
}

impl Post {
    fn text(&self) -> Text {
        let Self { title, summary, verdict, links, gate, failed_gate, .. } = self.clone();
        Text { title, summary, verdict, links, gate, failed_gate }
    }

    fn check(&self) -> Result<(), Refusal> {
        input::name("mission", &self.mission, limits::SUBJECT_CHARS)?;
        input::name("block", &self.block, limits::SUBJECT_CHARS)?;
        input::optional_name("campaign", self.campaign.as_deref(), limits::CAMPAIGN_CHARS)?;
        if let Some(title) = &self.title {
            input::short("title", title, limits::TITLE_CHARS)?;
        }
        input::long("summary", self.summary.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
        if let Some(verdict) = &self.verdict {
            input::name("verdict.line", &verdict.line, limits::LINE_CHARS)?;
        }
        input::within("tokens", self.tokens.unwrap_or(0), 0..=1 << 40)?;
        input::within("links", self.links.len() as i64, 0..=limits::LINKS as i64)?;
        self.links.iter().try_for_each(|link| input::name("links", link, limits::LINE_CHARS))?;
        input::optional_name("session", self.session.as_deref(), limits::LINE_CHARS)?;
        attachment::check(&self.attachments)?;
        if self.phase != Phase::MergeWait && !self.attachments.is_empty() {
            return Err(invalid("attachments", "go only with `merge_wait`"));
        }
        self.gate.iter().try_for_each(|gate| gate.check("gate"))?;
        let Some(failed) = &self.failed_gate else { return Ok(()) };
        if self.phase != Phase::MergeWait || failed.exit_status == 0 {
            return Err(invalid("failed_gate", "must be a check that did not exit 0, and goes only with `merge_wait`"));
        }
        failed.check("failed_gate")
    }

    fn repeats(&self, mission: &Mission, earlier: &Letter) -> bool {
        !earlier.human
            && (&self.prev, self.phase, self.boundary_version, self.tokens, &self.block)
                == (&earlier.prev, earlier.phase, earlier.boundary_version, earlier.tokens, &mission.block)
            && (self.campaign.is_none() || self.campaign == mission.campaign)
            && (earlier.is_erased || earlier.text == self.text())
    }

    fn evidence(&self, earlier: &[Letter], block: Option<&Block>) -> Result<Evidence, Refusal> {
        let gate = self.gate.clone().filter(|gate| gate.exit_status == 0);
        let gate = gate.ok_or_else(|| invalid("gate", "must be a check that exited 0, for `merge_wait`"))?;
        let block =
            block.ok_or_else(|| invalid("block", "has no boundary yet; call `block.set`, then run the check"))?;
        let version = self.boundary_version.ok_or_else(|| invalid("boundary_version", "is needed for `merge_wait`"))?;
        // Evidence for a future version would become valid once the block reached it, so it is refused.
        input::within("boundary_version", version, 1..=block.version)?;
        let Self { mission, block, seq, failed_gate, verdict, links, .. } = self.clone();
        // A verdict is about the work as it was, so one from before a ruling or another commit's check is dropped.
        let commit = |gate: &Gate| gate.work.as_ref().map(|work| work.commit.clone());
        let is_about_it = |letter: &&Letter| {
            !letter.human && letter.text.gate.as_ref().is_none_or(|checked| commit(checked) == commit(&gate))
        };
        let verdict = verdict
            .or_else(|| earlier.iter().rev().take_while(is_about_it).find_map(|letter| letter.text.verdict.clone()));
        let mut known = BTreeSet::new();
        let all_links = links.iter().chain(earlier.iter().rev().flat_map(|letter| &letter.text.links));
        let links = all_links.filter(|link| known.insert(*link)).take(limits::LINKS).cloned().collect();
        Ok(Evidence { mission, letter: seq, block, boundary_version: version, gate, failed_gate, verdict, links })
    }
}

/// `id` and `stakes` are for the landing, if this letter raises one.
pub fn post(
    mission: Option<&Mission>,
    block: Option<&Block>,
    post: &Post,
    by: &Identity,
    id: ForkId,
    stakes: Stakes,
) -> Result<Posting, Refusal> {
    Code::HumanGestureRequired.unless(
        !matches!(post.phase, Phase::Landed | Phase::Archived),
        "Only a human's ruling lands or archives a mission. Post `merge_wait` with a gate, and wait on its fork.",
    )?;
    post.check()?;
    if let Some(mission) = mission {
        Code::Forbidden.unless(
            mission.agent == by.name,
            "Another agent has a mission of that name. Choose another, as with `--mission`.",
        )?;
        if mission.letter(post.seq).is_some_and(|earlier| post.repeats(mission, earlier)) {
            return Ok(Posting::Repeat);
        }
    }
    check_follows(mission, post)?;
    let campaign = mission.map_or_else(|| post.campaign.clone(), |mission| mission.campaign.clone());
    let mut changes = Vec::new();
    if post.phase == Phase::MergeWait {
        let title = post.title.as_ref().or(mission.map(|mission| &mission.title)).unwrap_or(&post.mission);
        let content = Content {
            title: text::clip(&format!("Land “{title}”?"), limits::TITLE_CHARS),
            context: post.summary.clone().or_else(|| mission?.summary.clone()),
            evidence: Some(post.evidence(mission.map_or(&[], |mission| &mission.letters), block)?),
            attachments: post.attachments.clone(),
            source: post.session.is_some().then(|| Source { session: post.session.clone(), ..Source::default() }),
            ..Content::default()
        };
        let terms = Terms { campaign: campaign.clone(), stakes, expires_in: None };
        changes.push(match mission.and_then(|mission| mission.fork.clone()) {
            Some(fork) => Change::from(Event::ForkRevised { fork, terms }).with(part::CONTENT, content.stored()),
            None => content.raise(id, &by.name, None, terms),
        });
    }
    let fork = changes.first().and_then(|landing| landing.event.fork().cloned());
    let Post { seq, prev, phase, block, boundary_version, tokens, .. } = post.clone();
    let letter = Postmark { seq, prev, phase, block, campaign, boundary_version, tokens, fork };
    let posted = Change::from(Event::LetterPosted { mission: post.mission.clone(), letter });
    changes.push(posted.with(part::CONTENT, digest::canonical(&post.text())));
    Ok(Posting::New(changes))
}

fn check_follows(mission: Option<&Mission>, post: &Post) -> Result<(), Refusal> {
    let head = mission.map(Mission::head);
    Code::StaleHead.unless(
        post.seq == head.map_or(1, |head| head.seq + 1) && post.prev.as_ref() == head.map(|head| &head.id),
        head.map_or("There is no such mission yet. Open it with `seq` 1 and no `prev`.".into(), |head| {
            let last = format!("The last letter is {}, {}, in `{}`.", head.seq, head.id, head.phase.name());
            format!("{last} Read it, then post `seq` {} with that `prev`.", head.seq + 1)
        }),
    )?;
    let from = head.map(|head| head.phase);
    Code::HumanGestureRequired.unless(
        !Phase::after(from, Mover::Ruling).contains(&post.phase),
        "Only a human's ruling takes a mission out of `merge_wait`. Remark on its fork, or post fresh evidence.",
    )?;
    let allowed = Phase::after(from, Mover::Agent);
    if !allowed.contains(&post.phase) {
        let allowed = Vec::from_iter(allowed.iter().map(|phase| phase.name())).join(", ");
        return Err(Code::IllegalTransition.because(match from {
            None => format!("A mission opens in one of: {allowed}."),
            Some(end) if end.is_final() => format!("This mission is {}, which is final. Open another.", end.name()),
            Some(from) => format!("After `{}`, an agent can post only: {allowed}.", from.name()),
        }));
    }
    let Some(mission) = mission else { return Ok(()) };
    if post.block != mission.block || (post.campaign.is_some() && post.campaign != mission.campaign) {
        let problem = format!("and `campaign` must stay as the first letter had them: {:?}", mission.block);
        return Err(invalid("block", problem));
    }
    let revisions =
        mission.letters.iter().filter(|letter| mission.fork.is_some() && letter.fork == mission.fork).count();
    Code::LimitReached.unless(
        revisions < limits::REVISIONS,
        format!("A landing takes fresh evidence {} times. Wait for its ruling.", limits::REVISIONS),
    )?;
    Code::LimitReached.unless(
        post.seq <= LETTERS || post.phase == Phase::Failed,
        format!("A mission can have {LETTERS} letters. Open another."),
    )
}
