//! A `vetsh watch --web` with no terminal, in a sandbox.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::common::{Run, Running, Sandbox, eventually};

pub struct Server {
    pub process: Running,
    pub sandbox: Sandbox,
    pub link: String,
    pub secret: String,
    /// Where it listens, such as `127.0.0.1:7477`.
    pub address: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Server {
    pub fn start() -> Self {
        Self::start_in(Sandbox::with_mark())
    }

    pub fn start_in(sandbox: Sandbox) -> Self {
        Self::start_at(sandbox, "127.0.0.1:0")
    }

    pub fn start_at(sandbox: Sandbox, address: &str) -> Self {
        let mut process = sandbox.vetsh(&["watch", "--web", "--listen", address]).start();
        let mut lines = BufReader::new(process.child().stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let (link, note) = (lines.next().unwrap(), lines.next().unwrap());
        let port = [&note, &link].into_iter().find_map(|text| text.split_once("127.0.0.1:")).unwrap().1;
        let address = format!("127.0.0.1:{}", port.split(['/', '.']).next().unwrap());
        Self { secret: link.split_once('#').unwrap().1.into(), process, sandbox, link, address }
    }

    /// Kills the watcher, and gives what it takes to start one in its place.
    pub fn stop(self) -> (Sandbox, String) {
        (self.sandbox, self.address)
    }

    /// A `vetsh -c` of an agent with a session.
    pub fn ask(&self, command: &str) -> Running {
        self.sandbox.vetsh(&["-c", command]).env("VETSH_SESSION", "one").start()
    }

    /// Sends exactly these headers, as no HTTP client would.
    pub fn send(&self, request_line: &str, headers: &[&str], body: &str) -> Response {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let request = format!("{request_line} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        // A refusal may close the connection before all of the request has gone.
        let mut response = String::new();
        let _ = (stream.write_all(request.as_bytes()), stream.read_to_string(&mut response));
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        Response { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub fn host(&self) -> String {
        format!("Host: {}", self.address)
    }

    pub fn authorization(&self) -> String {
        format!("Authorization: Bearer {}", self.secret)
    }

    pub fn post(&self, route: &str, body: &Value) -> Response {
        self.send(&format!("POST /api/{route}"), &[&self.host(), &self.authorization()], &body.to_string())
    }

    pub fn cards(&self) -> Vec<Value> {
        let queue: Value = serde_json::from_str(&self.post("queue", &json!({})).body).unwrap();
        queue["listing"]["cards"].as_array().unwrap().clone()
    }

    /// The answer "once" to the first request that waits.
    pub fn approval(&self) -> Value {
        let card = eventually("a waiting request", || self.cards().into_iter().find(|card| card["live"] == true));
        json!({"id": card["id"], "fingerprint": card["fingerprint"], "answer": "once"})
    }
}
