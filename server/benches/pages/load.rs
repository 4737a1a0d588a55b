//! As light a client as can be, since it shares the cores with what it measures.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

const CONNECTIONS: usize = 32;
const LENGTH: Duration = Duration::from_secs(5);

pub struct Connection {
    stream: BufReader<TcpStream>,
    /// A whole line, such as `Cookie: …`.
    header: String,
    body: Vec<u8>,
}

impl Connection {
    pub async fn open(url: &str, header: &str) -> Self {
        let stream = TcpStream::connect(url.trim_start_matches("http://")).await.unwrap();
        Self { stream: BufReader::new(stream), header: header.to_owned(), body: Vec::new() }
    }

    pub async fn get(&mut self, path: &str) {
        self.send("GET", path, "", 200).await;
    }

    pub async fn send(&mut self, method: &str, path: &str, json: &str, status: u16) {
        assert_eq!(self.call(method, path, json).await, status, "{path}");
    }

    /// Returns the status.
    pub async fn call(&mut self, method: &str, path: &str, json: &str) -> u16 {
        let about_body = match json.len() {
            0 => String::new(),
            length => format!("Content-Type: application/json\r\nContent-Length: {length}\r\n"),
        };
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: here\r\n{}\r\n{about_body}\r\n{json}",
            self.header
        );
        self.stream.write_all(request.as_bytes()).await.unwrap();
        let mut head = String::new();
        while self.stream.read_line(&mut head).await.unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        self.body.resize(length.unwrap_or("0").parse().unwrap(), 0);
        self.stream.read_exact(&mut self.body).await.unwrap();
        head.split(' ').nth(1).unwrap().parse().unwrap()
    }
}

/// Answers a second. Each connection goes round `paths` from a place of its own.
pub async fn run(url: &str, header: &str, paths: &[String]) -> f64 {
    let began = Instant::now();
    let browse = async |start: usize| {
        let (mut connection, mut count) = (Connection::open(url, header).await, 0);
        while began.elapsed() < LENGTH {
            connection.get(&paths[(start + count) % paths.len()]).await;
            count += 1;
        }
        count
    };
    let pages: usize = join_all((0..CONNECTIONS).map(browse)).await.into_iter().sum();
    pages as f64 / began.elapsed().as_secs_f64()
}
