//! The JSON that an agent sends its hook, and the call that it describes.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::kept_directory::Terminal;
use crate::base::limits;
use crate::model::request::{Request, SHELL};
use crate::model::site::Site;

const ARGUMENTS_POINTERS: [&str; 3] = ["/tool_input", "/toolArgs", "/arguments"];
const DESCRIPTION_KEYS: [&str; 3] = ["description", "explanation", "justification"];

pub struct Payload(Value);

pub struct ToolCall {
    pub request: Request,
    /// What else the tool's name could mean. The strictest verdict holds.
    pub other_readings: Vec<Request>,
    pub cwd: PathBuf,
    /// Where else the command may start.
    pub other_cwds: Vec<PathBuf>,
    pub terminal: Terminal,
    /// Where the agent started.
    pub start: PathBuf,
    /// The other folders that the user has opened in the same window.
    pub other_roots: Vec<PathBuf>,
    /// Its paths are those of another machine.
    pub is_remote: bool,
    /// The agent only wants to know the verdict, and will run nothing.
    pub is_review: bool,
    pub session: Option<String>,
    /// The agent's own prompt is known to ask a person, and to block if there is none.
    pub can_ask: bool,
    /// The agent's prompt for this call guards something that no policy speaks of, so "allow" must not skip it.
    pub keeps_prompt: bool,
}

impl Payload {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(
            bytes.len() <= limits::VALUES.most || separators(bytes) <= limits::VALUES.most,
            limits::VALUES.exceeded()
        );
        let object: Map<String, Value> =
            serde_json::from_slice(bytes).context("the hook's input is not a JSON object")?;
        Ok(Self(object.into()))
    }

    /// The value at a JSON pointer. Null counts as absent.
    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.0.pointer(pointer).filter(|value| !value.is_null())
    }

    /// Text that may be absent or empty, but not of another type.
    pub fn optional(&self, pointer: &str) -> Result<Option<&str>> {
        let text = self.get(pointer).map(|value| value.as_str().with_context(|| lacks(pointer, "text")));
        Ok(text.transpose()?.filter(|text| !text.is_empty()))
    }

    pub fn text(&self, pointer: &str) -> Result<&str> {
        self.optional(pointer)?.with_context(|| lacks(pointer, "text"))
    }

    /// A tool's arguments, which some agents send as JSON inside a string.
    pub fn arguments(&self, pointer: &str) -> Result<Value> {
        match self.get(pointer) {
            Some(Value::String(text)) => {
                Ok(serde_json::from_str(text).ok().filter(Value::is_object).unwrap_or_else(|| json!({ "input": text })))
            }
            Some(object @ Value::Object(_)) => Ok(object.clone()),
            _ => bail!(lacks(pointer, "arguments")),
        }
    }

    /// What the model says of its command, wherever an agent's shell tool has a place for that.
    pub fn description(&self) -> Option<String> {
        let arguments = ARGUMENTS_POINTERS.iter().find_map(|pointer| self.arguments(pointer).ok())?;
        DESCRIPTION_KEYS.iter().find_map(|key| arguments.get(key)?.as_str()).map(String::from)
    }

    pub fn expect_event(&self, expected: &str) -> Result<()> {
        let event = self.optional("/hook_event_name")?.unwrap_or(expected);
        ensure!(event == expected, "this hook is for {expected}, and was run for {event}");
        Ok(())
    }

    /// A call that is made in the payload's `cwd`, by an agent that started there.
    pub fn call(&self, request: Request, session: &str) -> Result<ToolCall> {
        let cwd = PathBuf::from(self.optional("/cwd")?.unwrap_or("."));
        let session = self.optional(session)?.map(String::from);
        let start = cwd.clone();
        Ok(ToolCall {
            request,
            other_readings: Vec::new(),
            cwd,
            other_cwds: Vec::new(),
            terminal: Terminal::Fresh,
            start,
            other_roots: Vec::new(),
            is_remote: false,
            is_review: false,
            session,
            can_ask: false,
            keeps_prompt: false,
        })
    }
}

impl From<Payload> for Value {
    fn from(payload: Payload) -> Self {
        payload.0
    }
}

/// The request for one of an agent's own tools, of which `shell` is the one that runs commands.
pub fn native(tool: &str, shell: &str, arguments: Value) -> Result<Request> {
    if tool != shell && tool != SHELL {
        return Ok(Request { arguments, server: None, tool: tool.into() });
    }
    let command = arguments.get("command").and_then(Value::as_str);
    Ok(Request::shell(command.with_context(|| lacks("command", "text"))?))
}

impl ToolCall {
    pub fn site(&self) -> Result<Site> {
        let mut site = Site::new(&self.cwd, &self.start)?;
        for cwd in &self.other_cwds {
            site.other_cwds.push(Site::at(cwd)?.cwd);
        }
        for root in &self.other_roots {
            site.other_roots.extend(Site::at(root)?.workspace);
        }
        Ok(if self.is_remote { site.without_files() } else { site })
    }

    /// Moves a shell call to the directory that the model picked. The workspace stays.
    pub fn within(mut self, directory: Option<&str>) -> Self {
        self.cwd.extend(directory.filter(|_| self.request.is_shell()));
        self
    }

    pub fn started_in(mut self, start: Option<PathBuf>) -> Self {
        self.start = start.unwrap_or(self.start);
        self
    }

    /// Makes it the call of an MCP tool, if its name has such readings.
    pub fn read_as(mut self, readings: Vec<(String, String)>) -> Self {
        let arguments = &self.request.arguments;
        let request = |(server, tool)| Request { arguments: arguments.clone(), server: Some(server), tool };
        self.other_readings = readings.into_iter().map(request).collect();
        self.request = self.other_readings.pop().unwrap_or(self.request);
        self
    }
}

fn lacks(pointer: &str, what: &str) -> String {
    let key = pointer.trim_start_matches('/').replace('/', ".");
    format!("the hook's input has no {what} in `{key}`. If the agent has changed its format, update vetsh")
}

/// About as many as the JSON has values, counted before any is built.
fn separators(json: &[u8]) -> usize {
    let (mut count, mut in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}
