//! The teams that a request concerns going by what their clients fetch, whether linked or not.

use std::collections::BTreeSet;

use crate::base::{Conn, input};
use crate::requests::model::Request;
use crate::usage::ClientUsage;
use crate::{Result, usage};

impl Request {
    /// For a deletion, only those that fetched that version.
    pub(crate) async fn clients(&self, conn: &mut Conn) -> Result<Vec<ClientUsage>> {
        match self.target_version_id {
            Some(version) => usage::of_version(conn, version).await,
            None => usage::of_subject(conn, &self.subject, Some(self.environment_id)).await,
        }
    }
}

/// For a deletion, a sentence that says who uses the version, if anyone does.
pub(super) async fn in_use(conn: &mut Conn, request: &Request) -> Result<Option<String>> {
    let Some(number) = request.target_version else { return Ok(None) };
    let teams = BTreeSet::from_iter(request.clients(conn).await?.into_iter().map(|it| it.team));
    let names = input::listed(&Vec::from_iter(&teams));
    Ok((!teams.is_empty()).then(|| format!("Clients of {names} have fetched version {number}.")))
}
