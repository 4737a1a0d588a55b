//! As light a client as can be, since it shares the cores with what it measures.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

const CONNECTIONS: usize = 32;
const LENGTH: Duration = Duration::from_secs(5);

pub struct Connection {
    stream: BufReader<TcpStream>,
    cookie: String,
    body: Vec<u8>,
}

impl Connection {
    pub async fn open(url: &str, cookie: &str) -> Self {
        let stream = TcpStream::connect(url.trim_start_matches("http://")).await.unwrap();
        Self { stream: BufReader::new(stream), cookie: cookie.to_owned(), body: Vec::new() }
    }

    pub async fn get(&mut self, path: &str) {
        let request =
            format!("GET {path} HTTP/1.1\r\nHost: here\r\nCookie: {}\r\n\r\n", self.cookie);
        self.stream.write_all(request.as_bytes()).await.unwrap();
        let mut head = String::new();
        while self.stream.read_line(&mut head).await.unwrap() > 2 {}
        assert!(head.starts_with("HTTP/1.1 200"), "{path}: {head}");
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        self.body.resize(length.parse().unwrap(), 0);
        self.stream.read_exact(&mut self.body).await.unwrap();
    }
}

/// Pages a second. Each connection goes round `paths` from a place of its own.
pub async fn run(url: &str, cookie: &str, paths: &[String]) -> f64 {
    let began = Instant::now();
    let browse = async |start: usize| {
        let (mut connection, mut count) = (Connection::open(url, cookie).await, 0);
        while began.elapsed() < LENGTH {
            connection.get(&paths[(start + count) % paths.len()]).await;
            count += 1;
        }
        count
    };
    let pages: usize = join_all((0..CONNECTIONS).map(browse)).await.into_iter().sum();
    pages as f64 / began.elapsed().as_secs_f64()
}
