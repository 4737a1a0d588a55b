//! A database and a backup that commit da13951 wrote. `tests/data/da13951` says what is in them.

use std::collections::{BTreeMap, HashSet};

use countersign_workflow::catalog::{Credentials, Intent};
use countersign_workflow::manage::{Caller, Person};
use countersign_workflow::{Code, Database, RequestId, SecretKey, Settings, Workflow};
use serde_json::Value;

use crate::support::{Installation, Refused};

const DATABASE: &[u8] = include_bytes!("../data/da13951/countersign.db");
const BACKUP: &str = include_str!("../data/da13951/backup.jsonl");
const KEY: &str = include_str!("../data/da13951/secret.key");
const TOKEN: &str = include_str!("../data/da13951/token");

struct Table {
    name: String,
    columns: Vec<String>,
    rows: Vec<Vec<Value>>,
}

fn tables(backup: &str) -> Vec<Table> {
    let mut tables = Vec::<Table>::new();
    for line in backup.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        if let Some(name) = line["table"].as_str() {
            let columns = serde_json::from_value(line["columns"].clone()).unwrap();
            tables.push(Table { name: name.to_owned(), columns, rows: Vec::new() });
        } else if let Value::Array(row) = line {
            tables.last_mut().unwrap().rows.push(row);
        }
    }
    tables
}

impl Table {
    /// Each row as one text, of these columns alone.
    fn cells(&self, columns: &[&String]) -> HashSet<String> {
        let place = |name: &&String| self.columns.iter().position(|own| own == *name).unwrap();
        let places = Vec::from_iter(columns.iter().map(place));
        let text = |row: &Vec<Value>| places.iter().map(|&at| row[at].clone()).collect::<Value>();
        self.rows.iter().map(|row| text(row).to_string()).collect()
    }

    fn as_insert(&self) -> String {
        let literal = |cell: &Value| match cell {
            Value::String(text) => format!("'{}'", text.replace('\'', "''")),
            other => other.to_string(),
        };
        let row =
            |row: &Vec<Value>| format!("({})", Vec::from_iter(row.iter().map(literal)).join(","));
        let rows = Vec::from_iter(self.rows.iter().map(row)).join(",");
        format!("INSERT INTO {} ({}) VALUES {rows};", self.name, self.columns.join(","))
    }
}

/// Opens the database, and returns how many of the sample's rows each table lacks or has changed.
async fn open(url: &str) -> (Workflow, BTreeMap<String, usize>) {
    let key = SecretKey::parse(&KEY.into()).unwrap();
    let settings = Settings::new("https://countersign.example".parse().unwrap(), key);
    let app = Workflow::new(Database::open(url).await.unwrap(), settings);
    let mut backup = Vec::new();
    Database::back_up(url, &mut backup).await.unwrap();
    let now = tables(std::str::from_utf8(&backup).unwrap());
    let lost = tables(BACKUP).into_iter().map(|old| {
        // Counters go on counting, and a token without an expiry is given one.
        let is_fixed = |column: &&String| match old.name.as_str() {
            "counters" => *column == "name",
            "api_tokens" => *column != "expires_at",
            // Raised so that the search index is built again, with tags.
            "subjects" => *column != "unindexed",
            _ => true,
        };
        let columns = Vec::from_iter(old.columns.iter().filter(is_fixed));
        let new = now.iter().find(|new| new.name == old.name).unwrap();
        (old.name.clone(), old.cells(&columns).difference(&new.cells(&columns)).count())
    });
    (app, lost.filter(|(_, count)| *count > 0).collect())
}

async fn check_that_it_works(app: &Workflow) {
    let caller = Caller::default();
    app.sign_in("owner", &"long enough".into(), &caller).await.unwrap();
    assert_eq!(app.count_unreadable_secrets().await.unwrap(), 0);
    let dev = app.environment("DEV").await.unwrap();
    assert!(matches!(app.authentication(&dev), Some(Credentials::Basic { .. })));
    for id in 1..=32 {
        app.review(RequestId(id)).await.unwrap();
    }

    let identities = tables(BACKUP).into_iter().find(|table| table.name == "identities").unwrap();
    let issuer = identities.rows[0][0].as_str().unwrap();
    let person =
        |name: &str| Person { issuer: issuer.into(), subject: name.into(), ..Person::default() };
    app.sign_in_person(&person("invited"), &caller).await.unwrap();
    assert_eq!(app.sign_in_person(&person("uninvited"), &caller).await.code(), Code::Forbidden);
}

/// It works until the expiry that the upgrade gave it, whichever side of that today is on.
async fn check_the_token(app: &Workflow) {
    let admin = app.operator_act_as("admin").await.unwrap();
    let token = app.tokens(&admin, None).await.unwrap().remove(0);
    match app.actor_of_api_token(TOKEN.trim(), Intent::Write).await {
        Ok(actor) => assert_eq!(actor.name, "admin"),
        refused => assert!(token.expires_at.is_past(), "{}", refused.refusal().message),
    }
}

#[tokio::test]
async fn the_sqlite_file_of_da13951_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("countersign.db");
    std::fs::write(&file, DATABASE).unwrap();
    let (app, lost) = open(&Database::url_of(&file).unwrap()).await;
    assert_eq!(lost, BTreeMap::new());
    check_the_token(&app).await;
    check_that_it_works(&app).await;
}

/// This is how the later migrations meet those rows on PostgreSQL.
#[tokio::test]
async fn the_rows_of_da13951_in_its_tables_open_whole_on_this_engine() {
    let installation = Installation::new().await;
    installation.migrate_to(7).await;
    installation.execute("DELETE FROM counters").await;
    let filled = tables(BACKUP).into_iter().filter(|table| !table.rows.is_empty());
    installation.execute(&filled.map(|table| table.as_insert()).collect::<String>()).await;
    let (app, lost) = open(&installation.url).await;
    assert_eq!(lost, BTreeMap::new());
    check_the_token(&app).await;
    check_that_it_works(&app).await;
}

#[tokio::test]
async fn the_backup_of_da13951_is_restored_whole_but_for_its_sessions_and_tokens() {
    let installation = Installation::new().await;
    let database = Database::open(&installation.url).await.unwrap();
    database.restore(BACKUP.as_bytes(), false).await.unwrap();
    let (app, lost) = open(&installation.url).await;
    assert_eq!(lost, BTreeMap::from([("api_tokens".into(), 3), ("sessions".into(), 2)]));
    check_that_it_works(&app).await;
}
