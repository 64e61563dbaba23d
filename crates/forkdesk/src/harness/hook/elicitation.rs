//! A form becomes a question, and its values go back: to the MCP server that sent it, or to the model whose tool did.

use super::scratch::Note;
use super::{Call, Reply, permission, question, tell, transcript};
use crate::prelude::*;
use forkdesk_api::fork::FORK_PREVIEW;
use forkdesk_client::approval;
use forkdesk_rules::fork::{Choice, Fork, How, Raise, Status};
use forkdesk_rules::text::{clip, one_line};

const ACCEPT: &str = "accept";
const DECLINE: &str = "decline";

pub async fn ask(call: &Call) -> Result<Reply> {
    // Such a request sends the human to a web page, for what must not pass through the client.
    if call.event.text("mode") == Some("url") {
        return Ok(Reply::Nothing);
    }
    let client = call.client().await?;
    let mut raise = question_for(call).await;
    let is_the_models = !call.event.tool_name.is_empty();
    // A server cannot weigh an earlier ruling, so nothing is gained by holding its question back.
    if approval::promptly(client, FORK_PREVIEW, &raise).await?.held {
        let who = if is_the_models { "The harness's own tool" } else { "An MCP server" };
        raise.differs = Some(format!("{who} asks this each time, and cannot follow an earlier answer."));
    }
    let mut forks = Vec::new();
    let waited = question::raise_and_wait(call, &[raise], &mut forks).await;
    let Some(mut fork) = forks.pop() else { return waited.map(|()| Reply::Nothing) };
    let has_a_remark = fork.remarks_after(0).next().is_some();
    if fork.status == Status::Open {
        fork = approval::withdraw(client, &fork, if has_a_remark { approval::TO_EXPLAIN } else { approval::TOO_LATE })
            .await?;
        // A ruling that came in between has not been proved.
        ensure!(fork.ruling.is_none(), "The ruling on {} came too late", fork.id);
    }
    waited?;
    let is_declined = fork.closed.as_ref().is_some_and(|closed| matches!(closed.how, How::Declined | How::Duplicate));
    let (action, content) = match &fork.ruling {
        Some(ruling) if ruling.values.is_some() || ruling.choices == [ACCEPT] => {
            (ACCEPT, Some(ruling.values.clone().unwrap_or_default()))
        }
        Some(_) => (DECLINE, None),
        None if is_declined => (DECLINE, None),
        None if has_a_remark => ("cancel", None),
        None => bail!("Nobody answered {} in time", fork.id),
    };
    call.fetch(fork.attached_after(0), super::FOR_FILES).await?;
    if is_the_models {
        call.tells(&fork);
    } else {
        pass_on_the_rest(call, &fork);
    }
    Ok(Reply::Elicited { action, content, text: tell::form(&fork) })
}

async fn question_for(call: &Call) -> Raise {
    let server = one_line(call.event.text("mcp_server_name").unwrap_or("An MCP server"), limits::NAME_CHARS);
    let message = call.event.text("message").unwrap_or("It needs an answer.");
    let lead = if call.event.tool_name.is_empty() { format!("{server} asks: ") } else { String::new() };
    let title = clip(&format!("{lead}{}", one_line(message, limits::TITLE_CHARS)), 300);
    let schema = call.event.field("requested_schema");
    let has_fields = schema["properties"].as_object().is_some_and(|fields| !fields.is_empty());
    let confirmation = [Choice::new(ACCEPT, "Let it go on."), Choice::new(DECLINE, "Tell it no.")];
    Raise {
        context: (!title.ends_with(message)).then(|| message.into()),
        title,
        form: schema.as_object().filter(|_| has_fields).cloned(),
        options: if has_fields { Vec::new() } else { confirmation.into() },
        ..permission::raise(call, &transcript::read(call).await)
    }
}

/// The server takes only values, so the model is told anything else that the human said.
fn pass_on_the_rest(call: &Call, fork: &Fork) {
    let says_no_more = fork.remarks.is_empty()
        && fork.ruling.as_ref().is_some_and(|ruling| {
            ruling.words.is_none() && ruling.comments.is_empty() && ruling.attachments.is_empty()
        });
    if says_no_more {
        call.tells(fork);
    } else {
        call.scratch.leave_note(&Note { said: fork.into(), text: tell::elicited(fork) });
    }
}
