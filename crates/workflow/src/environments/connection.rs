//! From an environment to a client of its registry. Credentials are sealed in the database and
//! leave it only towards that registry.

use countersign_registry::{
    Client, Credentials, Proposal, Reference, RegistryError, StoredVersion,
};
use countersign_schema::Format;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Environment;
use crate::references::References;
use crate::{Code, Error, Result, Workflow};

/// What may be shown of an environment's credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Authentication {
    None,
    Basic {
        username: String,
    },
    Bearer,
    /// Sealed with another key.
    Unreadable,
}

#[derive(Clone, Debug)]
pub enum CredentialsChange {
    Keep,
    Set(Credentials),
}

/// The form in which credentials are sealed.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Stored {
    Basic { username: String, password: String },
    Bearer { token: String },
}

/// A subject as one environment's registry knows it.
pub(crate) struct RemoteSubject {
    pub client: Client,
    /// With the environment's prefix.
    pub name: String,
    prefix: String,
}

impl RemoteSubject {
    pub fn proposal(&self, format: Format, schema: &str, references: &[Reference]) -> Proposal {
        let prefixed = |each: &Reference| Reference {
            subject: format!("{}{}", self.prefix, each.subject),
            ..each.clone()
        };
        Proposal::new(format, schema)
            .referring_to(&references.iter().map(prefixed).collect::<Vec<_>>())
    }

    /// A version whose references lead nowhere is still a version, which we cannot analyse.
    pub async fn references_of(&self, stored: &StoredVersion) -> Result<References, RegistryError> {
        let imports = match self.client.imports(stored.references()).await {
            Err(error @ RegistryError::Unavailable { .. }) => return Err(error),
            imports => imports.unwrap_or_default(),
        };
        let in_catalogue = |each: &Reference| Reference {
            subject: each.subject.strip_prefix(&self.prefix).unwrap_or(&each.subject).to_owned(),
            ..each.clone()
        };
        Ok(References { direct: stored.references().iter().map(in_catalogue).collect(), imports })
    }
}

/// A registry's error, as the refusal of something that had to be validated.
pub(crate) fn unable_to_validate(environment: &Environment, error: &RegistryError) -> Error {
    let name = &environment.name;
    match error {
        RegistryError::Invalid(_) | RegistryError::Refused(_) => {
            Code::SchemaInvalid.because(format!("{name}: {error}")).at("schema")
        }
        RegistryError::Incompatible(_) => {
            Code::SchemaIncompatible.because(format!("{name}: {error}")).at("schema")
        }
        _ => Code::RegistryUnreachable.because(format!(
            "{name}: {error} Nothing was saved. Try again, or ask a superadmin to test the \
             connection of {name}."
        )),
    }
    .into()
}

impl Workflow {
    pub(super) fn seal_credentials(&self, credentials: &Credentials) -> Result<Option<String>> {
        let stored = match credentials {
            Credentials::None => return Ok(None),
            Credentials::Basic { username, password } => {
                if username.trim().is_empty() || username.contains(':') {
                    return Err(Error::invalid("username", "Enter a user name, without a colon."));
                }
                if password.expose_secret().is_empty() {
                    return Err(Error::invalid("password", "Enter the password."));
                }
                Stored::Basic {
                    username: username.trim().to_owned(),
                    password: password.expose_secret().to_owned(),
                }
            }
            Credentials::Bearer { token } => {
                let token = token.expose_secret().trim();
                if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                    return Err(Error::invalid("token", "Enter the token alone, without spaces."));
                }
                Stored::Bearer { token: token.to_owned() }
            }
        };
        let json = serde_json::to_string(&stored).map_err(Error::fault)?;
        self.settings.secret_key.seal(&json).map(Some)
    }

    fn open_credentials(&self, sealed: Option<&str>) -> Option<Credentials> {
        let Some(sealed) = sealed else {
            return Some(Credentials::None);
        };
        let json = self.settings.secret_key.open(sealed)?;
        Some(match serde_json::from_str(json.expose_secret()).ok()? {
            Stored::Basic { username, password } => {
                Credentials::Basic { username, password: password.into() }
            }
            Stored::Bearer { token } => Credentials::Bearer { token: token.into() },
        })
    }

    /// Seals credentials that were typed and not yet saved, so that a form can carry them from a
    /// test to the save without showing them.
    pub fn hold_credentials(&self, credentials: &Credentials) -> Option<String> {
        self.seal_credentials(credentials).ok().flatten()
    }

    pub fn held_credentials(&self, held: &str) -> Option<Credentials> {
        self.open_credentials(Some(held))
    }

    pub fn authentication(&self, environment: &Environment) -> Authentication {
        match self.open_credentials(environment.sealed_credentials.as_deref()) {
            Some(Credentials::None) => Authentication::None,
            Some(Credentials::Basic { username, .. }) => Authentication::Basic { username },
            Some(Credentials::Bearer { .. }) => Authentication::Bearer,
            None => Authentication::Unreadable,
        }
    }

    pub(super) fn connect(&self, url: &str, sealed: Option<&str>) -> Result<Client, RegistryError> {
        let url =
            Url::parse(url).map_err(|error| RegistryError::NotARegistry(error.to_string()))?;
        let credentials = self.open_credentials(sealed).ok_or_else(|| {
            RegistryError::Denied(
                "the stored credentials were encrypted with another key".to_owned(),
            )
        })?;
        self.registries.client(&url, credentials)
    }

    pub(crate) fn remote(
        &self,
        environment: &Environment,
        subject: &str,
    ) -> Result<RemoteSubject, RegistryError> {
        Ok(RemoteSubject {
            client: self
                .connect(&environment.registry_url, environment.sealed_credentials.as_deref())?,
            name: format!("{}{subject}", environment.subject_prefix),
            prefix: environment.subject_prefix.clone(),
        })
    }
}
