//! Reads a tool's input as a shell command, a patch, an operation on files, or none of those.

use super::path::Path;
use super::programs::words_of;
use super::project::Project;
use super::{Access, Act, Call, any_matches, risk, shell};
use serde_json::{Map, Value};

const SHELLS: &str = "bash run shell exec_command shell_command local_shell run_shell_command execute_bash terminal";
const READERS: &str = "read notebookread grep glob ls";
const EDITORS: &str = "edit multiedit write notebookedit apply_patch";
const WEB_TOOLS: &str = "webfetch websearch";

/// What may stand beside a command without changing what it does.
const COMMAND_FIELDS: &str = "command cmd cwd workdir description justification run_in_background timeout timeout_ms \
    yield_time_ms max_output_tokens dangerouslyDisableSandbox";
const PATH_FIELDS: [&str; 4] = ["file_path", "filePath", "notebook_path", "path"];
/// The other fields of the usual file tools. Any that is not here might name a second path.
const FILE_FIELDS: &str = "content old_string new_string replace_all oldString newString replaceAll edits offset limit \
    pages new_source cell_id cell_type edit_mode pattern glob type output_mode head_limit multiline context ignore \
    -i -n -o -A -B -C";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Shell,
    Files,
    Web,
}

/// What a tool of this name takes, if it is a well-known one.
pub fn shape_of(tool: &str) -> Option<Shape> {
    let shapes = [(SHELLS, Shape::Shell), (READERS, Shape::Files), (EDITORS, Shape::Files), (WEB_TOOLS, Shape::Web)];
    shapes.into_iter().find(|(names, _)| any_matches(names, &tool.to_lowercase())).map(|(_, shape)| shape)
}

/// The shell command in a tool's input. A list of words is quoted into one.
pub fn command_of(input: &Value) -> Option<String> {
    match input.get("command").or(input.get("cmd"))? {
        Value::String(command) => Some(command.clone()),
        Value::Array(words) => shlex::try_join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?).ok(),
        _ => None,
    }
}

/// Whether the input has nothing beside its command that could change what that does.
pub fn is_only_a_command(input: &Value) -> bool {
    let has_only_those =
        input.as_object().is_some_and(|fields| fields.keys().all(|name| any_matches(COMMAND_FIELDS, name)));
    has_only_those
        && input["dangerouslyDisableSandbox"] != true
        && (input["command"].is_null() || input["cmd"].is_null())
}

pub(super) fn read(call: &mut Call, project: &Project, tool: &str, input: &Value) {
    let shape = shape_of(tool);
    let no_fields = Map::new();
    let fields = input.as_object().unwrap_or(&no_fields);
    let has_path = PATH_FIELDS.iter().any(|name| fields.contains_key(*name));
    call.is_local = matches!(shape, Some(Shape::Shell | Shape::Files));
    match command_of(input) {
        Some(patch) if shape == Some(Shape::Files) => read_patch(call, project, &project.directory, &patch),
        Some(command) if shape == Some(Shape::Shell) || !has_path => read_command(call, project, tool, &command, input),
        None if shape == Some(Shape::Shell) => call.add(tool, Act::Unknown("it has no command")),
        _ if shape == Some(Shape::Files) || (has_path && fields.keys().all(|name| is_file_field(name))) => {
            read_files(call, project, tool, input)
        }
        _ => call.add(tool, Act::Tool),
    }
    if !call.is_local {
        call.mark_fields(project, tool, input);
    }
    call.mark_files(project);
}

fn is_file_field(name: &str) -> bool {
    PATH_FIELDS.contains(&name) || any_matches(FILE_FIELDS, name)
}

fn read_command(call: &mut Call, project: &Project, tool: &str, command: &str, input: &Value) {
    if tool.eq_ignore_ascii_case("PowerShell") {
        call.add(command, Act::Unknown("it is PowerShell"));
    }
    if !is_only_a_command(input) {
        call.add(tool, Act::Tool);
    }
    call.mark_sandbox(input);
    let named = input["cwd"].as_str().or(input["workdir"].as_str()).unwrap_or(".");
    let Some(folder) = project.directory.join(named) else {
        return call.add(named, Act::Unknown("its path is unusual"));
    };
    shell::script(call, project, command, &folder);
    if call.parts.is_empty() {
        call.add(command, Act::Unknown("it runs nothing"));
    }
}

/// `lines` are those that an edit takes out or puts in, if they are known.
fn add_file(call: &mut Call, project: &Project, folder: &Path, written: &str, access: Access, lines: Option<&[&str]>) {
    let Some(mut file) = project.file(folder, written, access).filter(|_| !written.is_empty()) else {
        return call.add(written, Act::Unknown("its path is unusual"));
    };
    file.spares_scripts = lines.is_some_and(|lines| risk::spares_scripts(&file.path.name().to_lowercase(), lines));
    call.add(written, Act::File(file));
}

/// The words of a tool's own name, without its MCP server's.
pub(crate) fn name_words(tool: &str) -> Vec<String> {
    words_of(tool.rsplit("__").next().unwrap_or(tool))
}

/// Whether a tool's name says that it changes something.
pub(super) fn writes(tool: &str) -> bool {
    let verbs = "edit multiedit write notebookedit editor create move copy rename delete remove append save patch";
    name_words(tool).iter().any(|word| any_matches(verbs, word))
}

fn read_files(call: &mut Call, project: &Project, tool: &str, input: &Value) {
    let name = tool.to_lowercase();
    let mut paths = Vec::from_iter(
        PATH_FIELDS.iter().filter_map(|field| input.get(field)).map(|path| path.as_str().unwrap_or_default()),
    );
    let access = match name.as_str() {
        "glob" | "ls" => Access::List,
        _ if writes(tool) => Access::Write,
        _ => Access::Read,
    };
    if paths.is_empty() {
        paths.push(if ["glob", "grep", "ls"].contains(&name.as_str()) { "." } else { "" });
    }
    if !input.as_object().is_some_and(|fields| fields.keys().all(|name| is_file_field(name))) {
        call.add(tool, Act::Tool);
    }
    let edits = input["edits"].as_array().into_iter().flatten().chain([input]);
    let fields = ["content", "old_string", "new_string", "oldString", "newString"];
    let texts = edits.flat_map(|edit| fields.iter().filter_map(|field| edit[field].as_str()));
    let lines = Vec::from_iter(texts.flat_map(str::lines));
    for path in paths {
        add_file(call, project, &project.directory, path, access, Some(&lines));
        // For Grep, `pattern` is what to look for, and not where.
        let patterns = [&input["glob"], if name == "grep" { &Value::Null } else { &input["pattern"] }];
        let folder = project.file(&project.directory, path, access).map(|file| file.path).unwrap_or_default();
        for pattern in patterns.into_iter().filter_map(Value::as_str).filter(|pattern| !pattern.starts_with('!')) {
            if let Some(secret) = risk::secret_in_filter(pattern) {
                add_file(call, project, &folder, &secret, access, None);
            }
            for choice in pattern.split(['{', ',', '}', ' ']).filter(|choice| !choice.is_empty()) {
                let follows_a_choice = pattern.contains(&format!("}}{choice}")) && !choice.contains("..");
                add_file(
                    call,
                    project,
                    &folder,
                    if follows_a_choice { choice.trim_start_matches('/') } else { choice },
                    access,
                    None,
                );
            }
        }
    }
}

/// Codex's format, in which a line such as `*** Update File: src/a.rs` begins each file's changes.
pub(super) fn read_patch(call: &mut Call, project: &Project, folder: &Path, patch: &str) {
    fn heading(line: &str) -> Option<(&str, &str)> {
        let (verb, path) = line.trim().strip_prefix("*** ")?.split_once(':')?;
        ["Add File", "Update File", "Delete File", "Move to"].contains(&verb).then_some((verb, path.trim()))
    }
    let lines = Vec::from_iter(patch.trim().lines());
    let is_framing = |line: &str| ["*** Begin Patch", "*** End Patch", "*** End of File"].contains(&line.trim());
    let is_strange = |line: &&str| line.starts_with("***") && !is_framing(line) && heading(line).is_none();
    let has_a_file = lines.iter().any(|line| heading(line).is_some());
    if !has_a_file || lines[0].trim() != "*** Begin Patch" || lines.iter().any(is_strange) {
        call.add("", Act::Unknown("it is not a patch of the usual form"));
    }
    for section in lines.chunk_by(|_, next| heading(next).is_none()) {
        let Some((verb, path)) = heading(section[0]) else { continue };
        let changed = Vec::from_iter(section.iter().filter_map(|line| line.strip_prefix(['+', '-'])));
        let access = if verb == "Delete File" { Access::Delete } else { Access::Write };
        add_file(call, project, folder, path, access, (verb != "Move to").then_some(&changed));
    }
}
