use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

pub const V1: &str = r#"{"type":"record","name":"Order","fields":[{"name":"id","type":"string"}]}"#;
pub const V2: &str = r#"{"type":"record","name":"Order","fields":[{"name":"id","type":"string"},{"name":"qty","type":"int","default":0}]}"#;
pub const BREAKING: &str = r#"{"type":"record","name":"Order","fields":[{"name":"id","type":"string"},{"name":"qty","type":"int"}]}"#;

pub fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
    command
        .current_dir(folder)
        .env_clear()
        .env("COUNTERSIGN_LOG", "error")
        .args(line.split_whitespace())
        .stdout(Stdio::piped());
    command
}

/// Runs `countersign <line>` to its end.
pub fn run(folder: &Path, line: &str, input: &str) -> Output {
    let mut child =
        command(folder, line).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It may exit without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// The same, against a server and as one of its users.
pub fn run_as(user: &User, folder: &Path, line: &str) -> Output {
    let variables = [("COUNTERSIGN_URL", &user.server), ("COUNTERSIGN_TOKEN", &user.token)];
    command(folder, line).envs(variables).stderr(Stdio::piped()).output().unwrap()
}

pub fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

/// A server, killed without warning when dropped.
pub struct Process {
    pub child: Child,
    pub url: String,
}

impl Process {
    pub fn start(folder: &Path, line: &str) -> Self {
        Self::start_with(folder, line, &[])
    }

    pub fn start_with(folder: &Path, line: &str, variables: &[(&str, &str)]) -> Self {
        let mut command = command(folder, &format!("{line} --listen 127.0.0.1:0"));
        Self::spawn(command.envs(variables.iter().copied()))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let greeting =
            BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { child, url: greeting.rsplit(' ').next().unwrap().trim_end_matches('/').to_owned() }
    }

    /// The most that it has held, in MB. Linux only.
    pub fn peak_memory(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn http() -> reqwest::Client {
    countersign_registry::tls_provider();
    let builder = reqwest::Client::builder().tls_certs_only([]).no_proxy();
    builder.redirect(reqwest::redirect::Policy::none()).build().unwrap()
}

/// The cookie of a new session of `name`. `storage` is the flag that names the database.
pub async fn sign_in(folder: &Path, server: &Process, name: &str, storage: &str) -> String {
    let link = run(folder, &format!("admin sign-in-link {name} {storage}"), "").stdout;
    let reply = http().post(format!("{}{}", server.url, text(&link).trim())).send().await.unwrap();
    let mut cookies =
        reply.headers().get_all("set-cookie").iter().map(|line| line.to_str().unwrap());
    let session = cookies.find(|line| line.starts_with("countersign_session=")).unwrap();
    session.split(';').next().unwrap().to_owned()
}

/// Serves `router` on loopback for as long as the runtime lives, and returns its address.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// Someone who calls the API.
pub struct User {
    pub server: String,
    pub token: String,
}

impl User {
    pub fn create(folder: &Path, server: &Process, name: &str, flags: &str) -> Self {
        let line = format!(
            "admin create-user {name} --email {name}@shop.example --password-stdin {flags}"
        );
        assert!(run(folder, &line, "long enough\n").status.success());
        Self::in_database(folder, server, name, &flags.replace("--superadmin", ""))
    }

    pub fn with_new_token(folder: &Path, server: &Process, name: &str) -> Self {
        Self::in_database(folder, server, name, "--data-dir data")
    }

    pub fn in_database(folder: &Path, server: &Process, name: &str, flags: &str) -> Self {
        let token = run(folder, &format!("admin create-token {name} {flags}"), "").stdout;
        Self {
            server: server.url.clone(),
            token: text(&token).strip_suffix('\n').unwrap().to_owned(),
        }
    }

    /// `call` is a method and a path, such as `GET /topics`.
    pub async fn send(&self, call: &str, body: Value) -> (u16, Value) {
        let (method, path) = call.split_once(' ').unwrap();
        let request = http()
            .request(method.parse::<Method>().unwrap(), format!("{}/api/v1{path}", self.server));
        let request = if body.is_null() { request } else { request.json(&body) };
        let reply = request.bearer_auth(&self.token).send().await.unwrap();
        if !reply.status().is_success() {
            assert_eq!(reply.headers()["content-type"], "application/problem+json", "{call}");
        }
        (reply.status().as_u16(), reply.json().await.unwrap_or_default())
    }

    pub async fn ok(&self, call: &str, body: Value) -> Value {
        let (status, answer) = self.send(call, body).await;
        assert!(status < 300, "{call}: {answer}");
        answer
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null).await
    }

    /// Such as `409 wrong_state`.
    pub async fn problem(&self, call: &str, body: Value) -> String {
        let (status, problem) = self.send(call, body).await;
        format!("{status} {}", problem["code"].as_str().unwrap_or("no problem"))
    }

    /// Every page of a list. `path` has a query.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        let (mut all, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.get(&format!("{path}&limit=500&cursor={cursor}")).await;
            all.extend_from_slice(page["items"].as_array().unwrap());
            let Some(next) = page["next"].as_str() else { return all };
            cursor = next.to_owned();
        }
    }

    pub async fn await_state(&self, id: &Value, state: &str) -> Value {
        self.await_that(&format!("/requests/{id}"), |request| request["state"] == state).await
    }

    /// Within the 15 seconds in which work must resume after a crash.
    pub async fn await_that(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut polls = tokio::time::interval(Duration::from_millis(25));
        let reached = async {
            loop {
                polls.tick().await;
                let answer = self.get(path).await;
                if holds(&answer) {
                    return answer;
                }
            }
        };
        tokio::time::timeout(Duration::from_secs(15), reached)
            .await
            .expect("the state was not reached")
    }
}

/// A server with DEV at `registry`, and a topic `orders` of a team of two.
pub struct Shop {
    pub server: Process,
    pub admin: User,
    pub author: User,
    pub owner: User,
    pub folder: tempfile::TempDir,
}

impl Shop {
    pub async fn open(registry: &str) -> Self {
        Self::on_database(registry, "").await
    }

    /// `database` is the flag that names one, or nothing.
    pub async fn on_database(registry: &str, database: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let server = Process::start(folder.path(), &format!("serve {database}"));
        let [admin, author, owner] = [("admin", "--superadmin"), ("author", ""), ("owner", "")]
            .map(|(name, flags)| {
                User::create(folder.path(), &server, name, &format!("{flags} {database}"))
            });
        admin
            .ok(
                "POST /environments",
                json!({ "name": "DEV", "registry": { "kind": "confluent", "url": registry } }),
            )
            .await;
        admin
            .ok("POST /teams", json!({ "name": "Order Team", "email": "orders@shop.example" }))
            .await;
        for name in ["author", "owner"] {
            admin
                .ok(&format!("PUT /teams/Order%20Team/members/{name}"), json!({ "role": "member" }))
                .await;
        }
        author.ok("POST /topics", json!({ "name": "orders", "team": "Order Team" })).await;
        Self { server, admin, author, owner, folder }
    }

    pub async fn approve(&self, request: &Value) {
        let call = format!("POST /requests/{}/approve", request["id"]);
        self.owner.ok(&call, json!({ "revision": request["revision"] })).await;
    }
}

pub fn proposal(schema: &str) -> Value {
    json!({ "subject": "orders-value", "environment": "DEV", "schema": schema })
}

pub fn registry() -> Process {
    Process::start(Path::new("."), "sandbox-registry")
}

/// The flag that names a new, empty database on the server in `COUNTERSIGN_TEST_DATABASE_URL`.
pub async fn postgres(name: &str) -> String {
    use sqlx::Connection;
    let server = std::env::var("COUNTERSIGN_TEST_DATABASE_URL").expect("a PostgreSQL server");
    let name = format!("{name}_{}", std::process::id());
    let mut conn = sqlx::PgConnection::connect(&server).await.unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}")))
        .execute(&mut conn)
        .await
        .unwrap();
    let mut url: url::Url = server.parse().unwrap();
    url.set_path(&name);
    format!("--database-url {url}")
}
