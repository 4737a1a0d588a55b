//! Just enough of an SMTP server to take mail, and to fail at any step of it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::chaos::{Chaos, Fault};

/// The message ids that arrived, by recipient and subject.
type Received = Arc<Mutex<HashMap<(String, String), HashSet<String>>>>;

pub struct Server {
    pub url: String,
    received: Received,
}

impl Server {
    pub async fn start(chaos: &Arc<Chaos>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("smtp://{}", listener.local_addr().unwrap());
        let server = Self { url, received: Received::default() };
        let (chaos, received) = (Arc::clone(chaos), Arc::clone(&server.received));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(converse(stream, Arc::clone(&chaos), Arc::clone(&received)));
            }
        });
        server
    }

    /// Copies with one message id count once.
    pub fn count(&self, recipient: &str, subject: &str) -> usize {
        let received = self.received.lock().unwrap();
        received.get(&(recipient.to_owned(), subject.to_owned())).map_or(0, HashSet::len)
    }
}

async fn converse(mut stream: TcpStream, chaos: Arc<Chaos>, received: Received) -> Option<()> {
    let (reader, mut writer) = stream.split();
    let mut lines = BufReader::new(reader).lines();
    let mut answer = "220 ready";
    loop {
        writer.write_all(format!("{answer}\r\n").as_bytes()).await.ok()?;
        if !answer.starts_with("354") {
            answer =
                if lines.next_line().await.ok()?? == "DATA" { "354 go on" } else { "250 fine" };
            continue;
        }
        let mut headers = HashMap::new();
        while let line = lines.next_line().await.ok()??
            && line != "."
        {
            if let Some((name, value)) = line.split_once(": ") {
                headers.entry(name.to_owned()).or_insert(value.to_owned());
            }
        }
        let fault = chaos.strike(true);
        if matches!(fault, None | Some(Fault::LostReply)) {
            let [to, subject, id] =
                ["To", "Subject", "Message-ID"].map(|name| headers[name].clone());
            received.lock().unwrap().entry((to, subject)).or_default().insert(id);
        }
        answer = match fault {
            None => "250 taken",
            Some(Fault::Hang) => return lines.next_line().await.ok()?.map(drop),
            Some(Fault::LostReply | Fault::Away) => return None,
            Some(Fault::TooManyRequests) => "421 too busy",
            Some(Fault::ServerError) => "451 try later",
        };
    }
}
