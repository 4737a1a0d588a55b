//! The tokens that clients have signed in with. They are checked again in the background, so that
//! a call waits for the database only the first time.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use countersign_workflow::gateway::{ClientToken, TokenHash};
use countersign_workflow::{Error, Workflow};
use quick_cache::sync::Cache;
use tokio::time::{sleep, timeout};

use crate::DATABASE_TIMEOUT;
use crate::refusal::{Refusal, Result, TOO_MANY_CALLS, UNAUTHORIZED};

const MOST_TOKENS: usize = 5000;
const CHECK_EVERY: Duration = Duration::from_secs(10);
/// Of registrations and lookups that cannot be answered from memory.
const MOST_DECISIONS_A_MINUTE: u32 = 3000;

#[derive(Clone)]
pub struct Caller {
    pub token: ClientToken,
    pub activity: Arc<Activity>,
}

pub struct Activity {
    /// A token files one request at a time, so that each can join the change set of the last.
    pub filing: tokio::sync::Mutex<()>,
    /// When this minute began, and the decisions in it.
    minute: Mutex<(Instant, u32)>,
}

impl Activity {
    fn starting(now: Instant) -> Self {
        Self { filing: Default::default(), minute: Mutex::new((now, 0)) }
    }

    pub fn count_decision(&self, now: Instant) -> Result<()> {
        let mut minute = self.minute.lock().unwrap_or_else(PoisonError::into_inner);
        if now.duration_since(minute.0) >= Duration::from_secs(60) {
            *minute = (now, 0);
        }
        if minute.1 >= MOST_DECISIONS_A_MINUTE {
            let message = format!(
                "This token has sent {MOST_DECISIONS_A_MINUTE} different schemas within a minute. \
                 Try again in a minute."
            );
            return Err(Refusal::new(TOO_MANY_CALLS, message));
        }
        minute.1 += 1;
        Ok(())
    }
}

pub struct Tokens(Cache<TokenHash, Arc<Caller>>);

impl Default for Tokens {
    fn default() -> Self {
        Self(Cache::new(MOST_TOKENS))
    }
}

/// A bearer token, or the password of Basic authentication.
fn hash_in(headers: &HeaderMap) -> Option<TokenHash> {
    let (scheme, value) = headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(TokenHash::of(value.trim()));
    }
    let pair = scheme.eq_ignore_ascii_case("basic").then_some(value.trim())?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(pair).ok()?).ok()?;
    pair.rsplit_once(':').map(|(_, password)| TokenHash::of(password))
}

impl Tokens {
    pub async fn sign_in(&self, workflow: &Workflow, headers: &HeaderMap) -> Result<Arc<Caller>> {
        let hash = hash_in(headers).ok_or_else(|| {
            let page = workflow.link_to("/teams");
            let message = format!(
                "Send a Countersign token as the Basic password, with any user name, or as a \
                 bearer token. A team's lead can make one at {page}"
            );
            Refusal::new(UNAUTHORIZED, message)
        })?;
        if let Some(known) = self.0.get(&hash).filter(|known| !known.token.expires_at.is_past()) {
            return Ok(known);
        }
        self.0.remove_if(&hash, |known| known.token.expires_at.is_past());
        let look_up = async {
            let token = workflow.client_token(&hash).await?;
            Ok(Arc::new(Caller { token, activity: Arc::new(Activity::starting(Instant::now())) }))
        };
        let found = timeout(DATABASE_TIMEOUT, self.0.get_or_insert_async(&hash, look_up)).await;
        found.map_err(|_| Refusal::database_down())?
    }

    /// While the database is down no token can be revoked, so those that were valid stay so.
    pub async fn keep_checking(&self, workflow: &Workflow) {
        loop {
            sleep(CHECK_EVERY).await;
            for (hash, known) in Vec::from_iter(self.0.iter()) {
                match timeout(DATABASE_TIMEOUT, workflow.client_token(&hash)).await {
                    Ok(Ok(token)) => {
                        let checked = Caller { token, activity: Arc::clone(&known.activity) };
                        let _ = self.0.replace(hash, Arc::new(checked), true);
                    }
                    Ok(Err(Error::Refused(_))) => drop(self.0.remove(&hash)),
                    Ok(Err(Error::Fault(_))) | Err(_) => {
                        tracing::warn!("could not check the tokens of the gateway's clients");
                        break;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_past_its_limit_is_served_again_in_the_next_minute() {
        let start = Instant::now();
        let activity = Activity::starting(start);
        let is_served =
            |second| activity.count_decision(start + Duration::from_secs(second)).is_ok();
        assert!((0..3000).all(|_| is_served(1)));
        assert_eq!([is_served(59), is_served(60)], [false, true]);
    }
}
