//! Headless Chromium, driven through chromedriver. Its clicks and keys are real input events.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::skip::{Lack, skip};
use crate::common::{Run, Running, eventually};

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const DESKTOP: (u32, u32) = (1200, 800);
pub const PHONE: (u32, u32) = (390, 720);
pub const WIDTHS: [(u32, u32); 2] = [DESKTOP, PHONE];
const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";
const OFFLINE_FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    client: ureq::Agent,
    session: String,
    _driver: Running,
    _home: TempDir,
}

impl Browser {
    /// Skips the test where there is no chromedriver.
    pub fn start() -> Option<Self> {
        if Command::new("chromedriver").arg("--version").output().is_err() {
            skip(Lack::Tool("Chromium, and chromedriver on PATH"));
            return None;
        }
        let home = TempDir::new().unwrap();
        let (driver, port) = start_driver(&home);
        let client = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let session = format!("http://127.0.0.1:{port}/session");
        let mut browser = Self { client, session, _driver: driver, _home: home };
        let mut flags = OFFLINE_FLAGS.to_vec();
        flags.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let wishes = json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}});
        let opened = browser.post("", &wishes).unwrap();
        browser.session += &format!("/{}", opened["sessionId"].as_str().unwrap());
        Some(browser)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value, Value> {
        let mut response = self.client.post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let mut reply: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        if response.status().is_success() { Ok(reply["value"].take()) } else { Err(reply) }
    }

    pub fn open(&self, url: &str) {
        self.post("/url", &json!({"url": url})).unwrap();
    }

    pub fn reload(&self) {
        self.post("/refresh", &json!({})).unwrap();
    }

    /// Gives the page a window of this size, such as one of [`WIDTHS`].
    pub fn resize(&self, (width, height): (u32, u32)) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1.5, "mobile": false});
        self.command("Emulation.setDeviceMetricsOverride", &metrics);
    }

    /// Sends a command of the DevTools protocol.
    pub fn command(&self, name: &str, parameters: &Value) -> Value {
        self.post("/goog/cdp/execute", &json!({"cmd": name, "params": parameters})).unwrap()
    }

    /// Fails if the page scrolls sideways. With `VETSH_SCREENSHOTS` set to a folder, it also saves a picture there.
    #[track_caller]
    pub fn fits(&self, name: &str) {
        let width = self.evaluate("innerWidth");
        if let Some(folder) = std::env::var_os("VETSH_SCREENSHOTS") {
            let picture = self.command("Page.captureScreenshot", &json!({}));
            let file =
                std::fs::File::create(std::path::Path::new(&folder).join(format!("{name}-{width}.png"))).unwrap();
            Command::new("base64").arg("-d").stdout(file).ran_with_input(picture["data"].as_str().unwrap()).exits(0);
        }
        assert!(self.evaluate("document.documentElement.scrollWidth").as_u64() <= width.as_u64(), "{name} at {width}");
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", &json!({"script": format!("return {expression}"), "args": []})).unwrap()
    }

    /// Waits until the element with this CSS selector shows `text`, and returns all that it shows.
    #[track_caller]
    pub fn sees(&self, selector: &str, text: &str) -> String {
        let element = format!("[...document.querySelectorAll({selector:?})].find(one => one.checkVisibility())");
        let shown = || self.evaluate(&format!("{element}?.innerText")).as_str().map(String::from);
        eventually(&format!("{text:?} in {selector}"), || shown().filter(|shown| shown.contains(text)))
    }

    /// Waits for a lit control with this name, as a screen reader would give it, and returns its reference.
    #[track_caller]
    pub fn control(&self, name: &str) -> Value {
        let script = format!(
            "[...(document.querySelector('dialog') ?? document).querySelectorAll('button,input,select,textarea,summary')]
             .filter(one => one.checkVisibility() && one.ariaDisabled !== 'true')
             .find(one => (one.ariaLabel ?? (one.labels?.[0] ?? one).firstChild?.textContent)?.trim() === {name:?})"
        );
        eventually(name, || Some(self.evaluate(&script)).filter(|element| !element.is_null()))
    }

    #[track_caller]
    pub fn click(&self, name: &str) {
        eventually(name, || {
            // chromedriver takes what lies under the sticky header to be in view.
            let control = self.control(name);
            let scroll = json!({"script": "arguments[0].scrollIntoView({block: 'center'})", "args": [control]});
            self.post("/execute/sync", &scroll).ok()?;
            self.on(&control, "click", &json!({}))
        });
    }

    /// Types into a field, or chooses from a menu by typing.
    #[track_caller]
    pub fn fill(&self, name: &str, text: &str) {
        eventually(name, || self.on(&self.control(name), "value", &json!({"text": text})));
    }

    fn on(&self, element: &Value, verb: &str, body: &Value) -> Option<Value> {
        self.post(&format!("/element/{}/{verb}", element[ELEMENT_KEY].as_str().unwrap()), body).ok()
    }

    pub fn press(&self, key: &str) {
        let strokes = ["keyDown", "keyUp"].map(|stroke| json!({"type": stroke, "value": key}));
        self.post("/actions", &json!({"actions": [{"type": "key", "id": "keys", "actions": strokes}]})).unwrap();
    }

    pub fn mouse(&self, actions: &Value) {
        self.post("/actions", &json!({"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]})).unwrap();
    }

    pub fn focused(&self) -> Value {
        self.evaluate("document.activeElement.textContent")
    }
}

fn start_driver(home: &TempDir) -> (Running, u16) {
    let mut command = Command::new("chromedriver");
    command.arg("--port=0").env("HOME", home.path()).env("TMPDIR", home.path());
    let mut driver = command.stdout(Stdio::piped()).stderr(Stdio::null()).start();
    let mut lines = BufReader::new(driver.child().stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let port = lines.find_map(|line| line.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok());
    (driver, port.unwrap())
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.client.delete(&self.session).call();
    }
}
