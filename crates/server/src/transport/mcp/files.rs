//! Attachments over MCP. A model sends one by its path where it can, and gets one as an image, a text or a path.

use super::{Context, Transport};
use crate::core::prelude::*;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use forkdesk_api::attachment::ATTACHMENT_GET;
use forkdesk_rules::attachment::{Attachment, image_type, text_of};
use forkdesk_rules::text::{behind_a_margin, clip};
use rmcp::model::ContentBlock;
use serde::Deserialize;

/// Models take images of up to 5 MB in base64, and 8,000 pixels on a side.
const IMAGE_BYTES: usize = 3_700_000;
const IMAGE_PIXELS: usize = 8000;
const TEXT_CHARS: usize = 20_000;
/// How many of the human's files one result holds.
const SHOWN: usize = 6;

/// Leaves out of a tool's schema what the desk fills in, since every session pays to read it.
pub fn simplify_schema(schema: &mut Value, has_a_disk: bool) {
    let text = |description: &str| json!({"type": "string", "description": description});
    let mut fields = json!({"name": {"type": "string"}});
    if has_a_disk {
        fields["path"] = text("The file to attach. Give this alone.");
    } else {
        (fields["media_type"], fields["data"]) = (json!({"type": "string"}), text("Its bytes, in base64url."));
    }
    fields["hash"] = text("For a file that is attached already.");
    for list in ["/properties/attachments", "/properties/options/items/properties/attachments"] {
        if let Some(items) = schema.pointer_mut(&format!("{list}/items")) {
            *items = json!({"type": "object", "properties": fields});
        }
    }
}

/// The file as a model can look at it, and where it is on the harness's disk.
fn open(transport: &impl Transport, fetched: &Value) -> Option<(Vec<ContentBlock>, Option<String>)> {
    let file = Attachment::deserialize(&fetched["attachment"]).ok()?;
    let bytes = file.bytes().ok()??;
    let path = transport.save(&file, &bytes).map(|path| path.display().to_string());
    let mut about = format!("The attachment {:?} ({})", file.name, file.summary());
    about += &path.as_ref().map_or(".".into(), |path| format!(" is saved at {path}"));
    let fits = file.size <= IMAGE_BYTES && file.width.max(file.height).is_some_and(|side| side <= IMAGE_PIXELS);
    let mut blocks = vec![ContentBlock::text(about)];
    if let Some(media_type) = image_type(&bytes).filter(|_| fits) {
        blocks.push(ContentBlock::image(STANDARD.encode(&bytes), media_type));
    } else if path.is_none() {
        let text = text_of(&bytes).filter(|_| file.lines.is_some());
        let elsewhere = || format!("It cannot be shown here. `forkdesk attachment {}` saves it.", file.hash);
        blocks.push(ContentBlock::text(text.map_or_else(elsewhere, |text| behind_a_margin(&clip(&text, TEXT_CHARS)))));
    }
    Some((blocks, path))
}

pub fn by_itself(transport: &impl Transport, fetched: &Value) -> Vec<ContentBlock> {
    open(transport, fetched).map(|(blocks, _)| blocks).unwrap_or_default()
}

/// Fetches what the human has attached, for the result of a wait. Each file that is saved gets its `path` there.
pub async fn from_the_human(transport: &impl Transport, waited: &mut Value, context: &Context) -> Vec<ContentBlock> {
    let collected = waited["collected"].as_i64();
    let remarks = waited["fork"]["remarks"].as_array().into_iter().flatten().enumerate();
    let new = remarks.filter(|(_, remark)| remark["human"] == true && remark["seq"].as_i64() > collected);
    let places = Vec::from_iter(new.map(|(at, _)| format!("/fork/remarks/{at}")).chain(["/fork/ruling".into()]));
    let mut shown = Vec::new();
    for place in places {
        let files = waited.pointer_mut(&format!("{place}/attachments")).and_then(Value::as_array_mut);
        for file in files.into_iter().flatten() {
            let fetched = transport.perform(&ATTACHMENT_GET.about, json!({"hash": file["hash"]}), context).await;
            let Some((blocks, path)) = fetched.ok().and_then(|fetched| open(transport, &fetched)) else {
                file["missing"] = "It could not be fetched. Wait again to get it.".into();
                continue;
            };
            if let Some(path) = path {
                file["path"] = path.into();
            }
            let room = if shown.len() < 2 * SHOWN { blocks.len() } else { 1 };
            shown.extend(blocks.into_iter().take(room));
        }
    }
    shown
}
