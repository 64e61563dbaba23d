//! A small HTTP server on loopback, to stand in for a notice service or for a desk that lies.

use crate::support::{Line, text};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

#[derive(Debug, Clone)]
pub struct Received {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: String,
}

/// As a status: close the connection with no reply.
pub const HANG_UP: u16 = 0;

/// Serves one request at a time, for as long as the tests run. Returns its URL.
pub fn serve(mut answer: impl FnMut(Received) -> (u16, String) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut reader = BufReader::new(stream.unwrap());
            let head: Vec<String> =
                reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            let headers: HashMap<_, _> = head
                .iter()
                .filter_map(|line| line.split_once(": "))
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect();
            let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
            reader.read_exact(&mut body).unwrap();
            let (status, body) = answer(Received { path: path.into(), headers, body: text(&body) });
            if status == HANG_UP {
                continue;
            }
            let _ = write!(
                reader.get_mut(),
                "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
                body.len()
            );
        }
    });
    url
}

/// Passes each request on to the desk, and its reply back if `passes` says so of its path. Returns its URL.
pub fn proxy(desk: &Line, mut passes: impl FnMut(&str) -> bool + Send + 'static) -> String {
    let desk = desk.clone();
    serve(move |Received { path, headers, body }| {
        let url = format!("{}{path}", desk.url);
        let mut request = if body.is_empty() { desk.http.get(url) } else { desk.http.post(url).body(body) };
        for (name, value) in headers.iter().filter(|(name, _)| *name != "host") {
            request = request.header(name, value);
        }
        let reply = request.send().unwrap();
        let status = reply.status().as_u16();
        (if passes(&path) { status } else { HANG_UP }, reply.text().unwrap())
    })
}
