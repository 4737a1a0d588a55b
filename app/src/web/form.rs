use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::Bytes;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use countersign_schema::intake;
use countersign_workflow::{Code, Edit, Error, Refusal, compute};
use secrecy::SecretString;

/// What was sent, and what was wrong with it. Fields read it from the context to fill themselves.
#[derive(Clone, Default)]
pub struct Form {
    values: BTreeMap<String, String>,
    /// Each under its name.
    files: Vec<(String, Bytes)>,
    refusal: Option<Refusal>,
    /// Whether a part of the page has shown the refusal. If none has, it goes at the top.
    shown: Arc<AtomicBool>,
}

impl Hash for Form {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.values, &self.files).hash(state);
    }
}

impl Form {
    pub fn from_urlencoded(text: &[u8]) -> Self {
        Self { values: url::form_urlencoded::parse(text).into_owned().collect(), ..Self::default() }
    }

    /// Adds a posted body's fields to those of the query.
    pub(super) async fn read_body(&mut self, request: Request) -> Result<(), Error> {
        let content_type = request.headers().get(CONTENT_TYPE);
        if !content_type.is_some_and(|value| value.as_bytes().starts_with(b"multipart/")) {
            let body = Bytes::from_request(request, &())
                .await
                .map_err(|error| unreadable(error.status()))?;
            self.values.extend(Self::from_urlencoded(&body).values);
            return Ok(());
        }
        let mut parts = Multipart::from_request(request, &())
            .await
            .map_err(|error| unreadable(error.status()))?;
        while let Some(part) =
            parts.next_field().await.map_err(|error| unreadable(error.status()))?
        {
            let name = part.name().unwrap_or_default().to_owned();
            let file_name = part.file_name().filter(|name| !name.is_empty()).map(str::to_owned);
            let bytes = part.bytes().await.map_err(|error| unreadable(error.status()))?;
            if let Some(file_name) = file_name {
                self.files.push((file_name, bytes));
            } else {
                self.values.insert(name, String::from_utf8_lossy(&bytes).into_owned());
            }
        }
        Ok(())
    }

    /// `None` if the field was not sent at all.
    pub fn sent(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub fn get(&self, name: &str) -> &str {
        self.sent(name).unwrap_or_default()
    }

    pub fn filled(&self, name: &str) -> Option<&str> {
        self.sent(name).filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name).parse().ok()
    }

    /// What follows `prefix` in the names of the boxes that were ticked, in order.
    pub fn ticked(&self, prefix: &str) -> Vec<String> {
        self.values.keys().filter_map(|name| name.strip_prefix(prefix).map(str::to_owned)).collect()
    }

    /// To send the same form again.
    pub fn all(&self) -> impl Iterator<Item = (&String, &String)> {
        self.values.iter()
    }

    pub fn edit(&self) -> Edit {
        Edit { revision: self.number("revision"), is_confirmed: self.get("confirm") == "true" }
    }

    pub fn secret(&self, name: &str) -> SecretString {
        self.get(name).into()
    }

    /// The value of a select or of radio buttons.
    pub fn choice<T: std::str::FromStr>(&self, name: &'static str) -> Result<T, Error> {
        self.get(name).parse().map_err(|_| Error::invalid(name, "Choose one of the options."))
    }

    /// Which of the page's buttons was pressed.
    pub fn button(&self) -> &str {
        self.get("do")
    }

    pub fn set(&mut self, name: &str, value: String) {
        self.values.insert(name.to_owned(), value);
    }

    pub fn file(&self) -> Option<&Bytes> {
        self.files.first().map(|(_, bytes)| bytes)
    }

    /// Each with the name that the browser gave it, which in a folder is its path.
    pub fn take_files(&mut self) -> Vec<(String, Bytes)> {
        std::mem::take(&mut self.files)
    }

    /// Moves the file's schema to the field `schema`, since a browser will not send a file again.
    /// Several files are Avro IDL and its imports.
    pub async fn open_schema_files(&mut self) -> Result<(), Error> {
        let files = self.take_files();
        let read = move || match &files[..] {
            [] => None,
            // One that is too large must not take the place of what was typed.
            [(_, only)] if only.len() > intake::MAX_SCHEMA_BYTES => Some(intake::read(only)),
            [(_, only)] => Some(intake::text(only)),
            several => Some(intake::read_together(several)),
        };
        if let Some(text) = compute(read).await?.transpose()? {
            self.set("schema", text);
        }
        Ok(())
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref()
    }

    pub(super) fn refuse(&mut self, refusal: Refusal) {
        self.refusal = Some(refusal);
    }

    /// The refusal, if nothing has shown it yet and `is_mine` wants it.
    pub fn claim_refusal(&self, is_mine: impl FnOnce(&Refusal) -> bool) -> Option<&Refusal> {
        self.refusal
            .as_ref()
            .filter(|refusal| is_mine(refusal) && !self.shown.swap(true, Ordering::Relaxed))
    }
}

fn unreadable(status: StatusCode) -> Error {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => Code::TooLarge
            .because("Go back and send less. A schema is limited to 1 MiB, a CSV file to 4, and the files of a \
             change set to 8 together."),
        _ => Code::Invalid.because("The form did not arrive whole. Go back and send it again."),
    }
    .into()
}
