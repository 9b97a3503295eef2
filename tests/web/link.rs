//! A bad network between the browser and vetsh: a proxy on loopback that delays, drops or holds chosen calls.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::browser::Browser;
use crate::common::{Sandbox, eventually};
use crate::server::Server;

/// What happens to the calls of one route.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// The call reaches vetsh after this long.
    Slow(Duration),
    /// The call waits on its way to vetsh until the route is mended.
    HoldCall,
    /// The call never reaches vetsh, and the browser is told so.
    DropCall,
    /// vetsh gets the call, and the connection breaks in place of its reply.
    DropReply,
    /// Nothing comes back, even once the route is mended, as after a change of network.
    Hang,
}

#[derive(Default)]
struct State {
    target: String,
    faults: Vec<(String, Fault)>,
    /// The routes of the calls that met a fault.
    met: Vec<String>,
}

pub struct Link {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Link {
    /// A browser that shows the page of a new watcher through a link with no fault yet.
    pub fn open(sandbox: Sandbox) -> Option<(Server, Browser, Self)> {
        let browser = Browser::start()?;
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        sandbox.settings(&format!("web.url = '{}'", link.url));
        let server = Server::start_in(sandbox);
        link.state.lock().unwrap().target.clone_from(&server.address);
        let state = Arc::clone(&link.state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                thread::spawn(move || carry(stream, &state));
            }
        });
        browser.open(&server.link);
        browser.sees("#views", "Approvals");
        Some((server, browser, link))
    }

    /// From now on, the calls of this route, such as `answer`, meet this fault.
    pub fn spoil(&self, route: &str, fault: Fault) {
        self.mend(route);
        self.state.lock().unwrap().faults.push((route.into(), fault));
    }

    pub fn mend(&self, route: &str) {
        let mut state = self.state.lock().unwrap();
        state.faults.retain(|(spoiled, _)| spoiled != route);
        state.met.retain(|met| met != route);
    }

    /// Waits until a call of this route has met its fault.
    #[track_caller]
    pub fn until_met(&self, route: &str) {
        eventually(route, || self.state.lock().unwrap().met.iter().any(|met| met == route).then_some(()));
    }
}

/// vetsh closes each connection after one call, so a connection has one route.
fn carry(mut browser: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let (mut call, mut first_line) = (BufReader::new(browser.try_clone()?), String::new());
    call.read_line(&mut first_line)?;
    let route = first_line.split(' ').nth(1).unwrap_or_default().trim_start_matches("/api/").to_owned();
    let current =
        || state.lock().unwrap().faults.iter().find(|(spoiled, _)| *spoiled == route).map(|(_, fault)| *fault);
    let fault = current();
    state.lock().unwrap().met.extend(fault.map(|_| route.clone()));
    match fault {
        Some(Fault::Slow(delay)) => thread::sleep(delay),
        Some(Fault::HoldCall) => {
            while current() == fault {
                thread::sleep(Duration::from_millis(20));
            }
        }
        Some(Fault::DropCall) => return Ok(()),
        Some(Fault::Hang) => return io::copy(&mut call, &mut io::sink()).map(drop),
        Some(Fault::DropReply) | None => {}
    }
    let target = state.lock().unwrap().target.clone();
    let mut vetsh = TcpStream::connect(target)?;
    vetsh.write_all(first_line.as_bytes())?;
    let mut onward = vetsh.try_clone()?;
    thread::spawn(move || io::copy(&mut call, &mut onward));
    let carried = match fault {
        Some(Fault::DropReply) => io::copy(&mut vetsh, &mut io::sink()),
        _ => io::copy(&mut vetsh, &mut browser),
    };
    browser.shutdown(Shutdown::Both)?;
    carried.map(drop)
}
