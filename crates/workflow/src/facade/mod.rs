//! The use cases, as methods of one value. Each only calls the function of its name in a layer.

use std::sync::Arc;

use countersign_registry::Credentials;
use countersign_schema::contract::Breach;
use countersign_schema::{Change, Explanation, Level};
use futures_util::Stream;
use prometheus_client::registry::Registry;
use secrecy::SecretString;
use url::Url;

use crate::automation::promotions::Outcome;
use crate::manage::assignments::{Apply, Report, Rules};
use crate::mirror::sync::{Problem, Sync};
use crate::queries::matrix::Row;
use crate::queries::search::{Match, Matches, SearchKind};
use crate::repository::{CheckedFiles, File, NewChangeSet, SubmittedFiles};
use crate::{automation::*, catalog::*, impact::*, manage::*, mirror::*, notify::*, queries::*};
use crate::{requests::*, *};

/// The entry point for pages, the API and the command line. Cheap to clone.
#[derive(Clone)]
pub struct Workflow(Context);

/// Declares an async method for each signature, which returns a [`Result`] of the type given.
macro_rules! delegate {
    ($module:tt $($name:ident($($arg:ident: $type:ty),*) $(-> $output:ty)?;)+) => {
        impl Workflow {
            $(#[allow(unused_parens)]
            pub async fn $name(&self, $($arg: $type),*) -> Result<($($output)?)> {
                delegate!(@in $module $name)(self.0.as_ref(), $($arg),*).await
            })+
        }
    };
    (@in [$($module:ident)::+] $name:ident) => { crate::$($module)::+::$name };
}

mod gateway;
mod lookups;
mod manage;
mod mirror;
mod notify;
mod requests;

impl Workflow {
    pub fn new(db: Database, settings: Settings) -> Self {
        let (registries, refreshes) = Default::default();
        Self(Context { db, settings: Arc::new(settings), registries, refreshes })
    }

    pub fn public_url(&self) -> &Url {
        &self.0.settings.public_url
    }

    pub fn link_to(&self, path: &str) -> String {
        self.0.settings.link_to(path)
    }

    pub fn sends_mail(&self) -> bool {
        self.0.settings.sends_mail()
    }

    pub fn sign_on(&self) -> &SignOn {
        &self.0.settings.sign_on
    }

    pub fn hold_secret(&self, secret: &SecretString) -> Option<String> {
        crate::manage::environments::hold_secret(self.0.as_ref(), secret)
    }

    pub fn held_secret(&self, held: &str) -> Option<SecretString> {
        crate::manage::environments::held_secret(self.0.as_ref(), held)
    }

    pub fn authentication(&self, environment: &Environment) -> Option<Credentials> {
        crate::catalog::environments::authentication(self.0.as_ref(), environment)
    }

    pub fn transport(&self, environment: &Environment) -> (String, String, Vec<String>) {
        crate::catalog::environments::transport(self.0.as_ref(), environment)
    }

    pub fn check_send_again(&self, actor: &Actor, mail: &Mail) -> Result<()> {
        crate::notify::check_send_again(self.0.as_ref(), actor, mail)
    }

    pub async fn run_worker(&self, stop: impl Future<Output = ()>) {
        crate::worker::run_worker(self.0.as_ref(), stop).await
    }
}
