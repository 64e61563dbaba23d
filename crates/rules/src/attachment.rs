//! Attachments. The ledger holds what each one is and its hash, and its bytes are kept beside the ledger.

use crate::ledger::prelude::*;
use crate::text;
use imagesize::ImageType;
use regex::Regex;
use std::sync::LazyLock;

/// A larger image could use up a phone's memory, so it counts as a plain file.
const MOST_PIXELS: usize = 100_000_000;

/// A file. Send its `data`; the desk fills in the fields that follow that.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Attachment {
    pub name: String,
    /// What its sender calls it. The desk goes by its bytes.
    pub media_type: String,
    /// Its bytes, in base64url. A reply never has them: `attachment.get` does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
    /// The SHA-256 of its bytes. This can stand in for `data` that you have sent already.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hash: String,
    pub size: usize,
    /// Only a PNG, JPEG, GIF or WebP image has these two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<usize>,
    /// Only a text has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<usize>,
}

/// The media type of an image that the desk shows.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(bytes).ok()? {
        ImageType::Png => Some("image/png"),
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Gif => Some("image/gif"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    }
}

/// A file's text, less a terminal's colour codes, unless it is binary. A byte that is not UTF-8 shows as a mark.
pub fn text_of(bytes: &[u8]) -> Option<String> {
    static COLOURS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]{0,40}[mK]").expect("it is valid"));
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    (!text.contains('\0')).then(|| COLOURS.replace_all(&text, "").into_owned())
}

/// An image's width and height as it is shown. A camera stores a portrait on its side, and notes that.
fn upright_size(bytes: &[u8]) -> Option<(usize, usize)> {
    let imagesize::ImageSize { width, height } = imagesize::blob_size(bytes).ok()?;
    let notes = exif::Reader::new().read_from_container(&mut std::io::Cursor::new(bytes)).ok();
    let turn = notes.and_then(|notes| notes.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0));
    Some(if matches!(turn, Some(5..=8)) { (height, width) } else { (width, height) })
}

impl Attachment {
    /// The same attachment, with what its bytes say of it in place of what its sender did.
    pub fn described_by(&self, bytes: &[u8]) -> Self {
        let image =
            upright_size(bytes).filter(|(width, height)| (1..=MOST_PIXELS).contains(&width.saturating_mul(*height)));
        let text = if image.is_none() { text_of(bytes) } else { None };
        Self {
            name: self.name.clone(),
            media_type: self.media_type.clone(),
            data: None,
            hash: digest::hash(bytes),
            size: bytes.len(),
            width: image.map(|(width, _)| width),
            height: image.map(|(_, height)| height),
            lines: text.map(|text| text::lines_with_ends(&text).count()),
        }
    }

    /// The bytes that were sent with it, if any. Padding and the standard alphabet are accepted too.
    pub fn bytes(&self) -> Result<Option<Vec<u8>>, Refusal> {
        let Some(data) = &self.data else { return Ok(None) };
        let named = text::clip(&self.name, 60);
        let bytes = digest::decode(data)
            .or_else(|| digest::decode(&data.trim_end_matches('=').replace('+', "-").replace('/', "_")))
            .ok_or_else(|| invalid("attachments", format!("has {named:?}, whose `data` is not base64url")))?;
        check_size(&named, bytes.len())?;
        Ok(Some(bytes))
    }

    /// Takes the place of any `data` with its description.
    pub(crate) fn seal(&mut self) -> Result<(), Refusal> {
        if let Some(bytes) = self.bytes()? {
            *self = self.described_by(&bytes);
        }
        Ok(())
    }

    pub fn is_an_image(&self) -> bool {
        self.width.is_some()
    }

    /// Such as `image, 1280×800, 312 KB`.
    pub fn summary(&self) -> String {
        let size = text::size(self.size);
        match (self.width.zip(self.height), self.lines) {
            (Some((width, height)), _) => format!("image, {width}×{height}, {size}"),
            (None, Some(lines)) => format!("{}, {size}", text::counted(lines, "line")),
            (None, None) => size,
        }
    }
}

pub fn check_size(name: &str, bytes: usize) -> Result<(), Refusal> {
    if bytes <= limits::FILE_BYTES {
        return Ok(());
    }
    let problem = format!("has {name:?}, of {bytes} bytes, and the limit for one file is {}", limits::FILE_BYTES);
    Err(Code::TooLarge.about("attachments", problem))
}

/// Checks the attachments of one wording, remark, ruling or instruction, once they are described.
pub fn check<'a>(attachments: impl IntoIterator<Item = &'a Attachment>) -> Result<(), Refusal> {
    let attachments = Vec::from_iter(attachments);
    input::at_most("attachments", attachments.len(), limits::FILES)?;
    // A comment names what it is on, so these two names are taken.
    let mut names = BTreeSet::from(["context", "action"]);
    for (index, Attachment { name, media_type, hash, data, .. }) in attachments.iter().enumerate() {
        let field = |name: &str| format!("attachments[{index}].{name}");
        input::name(&field("name"), name, limits::LABEL_CHARS)?;
        input::long(&field("media_type"), media_type, limits::LABEL_CHARS)?;
        if !names.insert(name) {
            return Err(invalid(&field("name"), format!("is {name:?}, which is taken; give each file its own name")));
        }
        if hash.is_empty() || data.is_some() {
            return Err(invalid(&field("data"), "is missing"));
        }
    }
    let bytes: usize = attachments.iter().map(|attachment| attachment.size).fold(0, usize::saturating_add);
    if bytes > limits::FILES_BYTES {
        let problem = format!("has {bytes} bytes in all, and the limit is {}", limits::FILES_BYTES);
        return Err(Code::TooLarge.about("attachments", problem));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn png(width: u32, height: u32) -> Vec<u8> {
        [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice(), &width.to_be_bytes(), &height.to_be_bytes()].concat()
    }

    #[test]
    fn a_file_is_what_its_bytes_say_whatever_it_is_called() {
        let claim = Attachment { media_type: "image/png".into(), width: Some(1), ..Attachment::default() };
        let utf16 = Vec::from_iter("\u{feff}a\r\nb".encode_utf16().flat_map(u16::to_le_bytes));
        for (bytes, summary) in [
            (png(640, 480), "image, 640×480, 24 bytes"),
            (png(30_000, 30_000), "24 bytes"),
            (b"<svg onload='go()'/>".to_vec(), "1 line, 20 bytes"),
            (b"a\r\nb\rc\n\xe9\n".to_vec(), "4 lines, 9 bytes"),
            (utf16, "2 lines, 10 bytes"),
            (Vec::new(), "0 lines, 0 bytes"),
        ] {
            assert_eq!(claim.described_by(&bytes).summary(), summary);
        }
    }

    #[test]
    fn a_portrait_that_is_stored_on_its_side_is_upright() {
        let notes = b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        let frame = b"\xff\xc0\0\x0b\x08\0\x02\0\x03\x01\x01\x11\0";
        let size = |notes: &[u8]| upright_size(&[b"\xff\xd8", notes, frame].concat());
        assert_eq!([size(b""), size(notes)], [Some((3, 2)), Some((2, 3))]);
    }

    #[test]
    fn a_text_loses_its_colour_codes_and_no_others() {
        assert_eq!(text_of(b"\x1b[1;31mFAIL\x1b[m\x1b[K \x1b]0;title").unwrap(), "FAIL \x1b]0;title");
    }

    #[test]
    fn data_may_be_in_either_alphabet() {
        let sent = |data: &str| Attachment { data: Some(data.into()), ..Attachment::default() }.bytes().ok().flatten();
        assert_eq!([sent("-_8"), sent("+/8=")], [Some(vec![0xfb, 0xff]), Some(vec![0xfb, 0xff])]);
        assert_eq!(sent("not base64!"), None);
    }
}
