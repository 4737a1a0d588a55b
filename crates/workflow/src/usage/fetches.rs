//! Storing what the gateway has noted.

use std::time::Duration;

use crate::base::Conn;
use crate::catalog::LinkRole;
use crate::{Database, EnvironmentId, Result, TeamId, VersionId};

/// How long a fetch counts. A client fetches a schema once and keeps it until it restarts, so a
/// team that has not fetched lately may still be reading.
pub const REMEMBERED: Duration = Duration::from_secs(90 * 24 * 3600);

const FETCHES_AT_ONCE: usize = 100;

/// Subjects have their names in the catalogue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fetched {
    /// Several subjects may share the id. Some clients say which one they mean.
    Id {
        id: i64,
        subject: Option<String>,
    },
    Version {
        subject: String,
        number: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fetch {
    pub environment: EnvironmentId,
    pub team: TeamId,
    pub role: LinkRole,
    pub what: Fetched,
}

async fn versions_of(conn: &mut Conn, fetch: &Fetch) -> Result<Vec<VersionId>> {
    match &fetch.what {
        Fetched::Version { subject, number } => {
            let query = "SELECT v.id FROM versions v JOIN subjects s ON s.id = v.subject_id
                WHERE s.name = $1 AND v.environment_id = $2 AND v.number = $3
                  AND v.gone_at IS NULL";
            sql!(query, subject, fetch.environment, number).values(conn).await
        }
        Fetched::Id { id, subject } => {
            let query = "SELECT v.id, s.name FROM versions v JOIN subjects s ON s.id = v.subject_id
                WHERE v.environment_id = $1 AND v.registry_id = $2 AND v.gone_at IS NULL";
            let all: Vec<(VersionId, String)> =
                sql!(query, fetch.environment, id).all(conn).await?;
            let named = all.iter().find(|(_, name)| Some(name) == subject.as_ref());
            Ok(named.map_or_else(|| all.iter().map(|(id, _)| *id).collect(), |(id, _)| vec![*id]))
        }
    }
}

/// Returns the fetches of versions that our copy of the registry does not have.
pub async fn store_fetches(db: &Database, fetches: &[Fetch]) -> Result<Vec<Fetch>> {
    let (mut found, mut unknown) = (Vec::new(), Vec::new());
    for fetch in fetches {
        let versions = versions_of(&mut db.read(), fetch).await?;
        unknown.extend(versions.is_empty().then(|| fetch.clone()));
        found.extend(versions.into_iter().map(|version| (version, fetch)));
    }
    // The team or the version may have been removed meanwhile.
    let query = "INSERT INTO schema_fetches (version_id, team_id, role, fetched_at)
        SELECT v.id, t.id, $3, $4 FROM versions v, teams t
        WHERE v.id = $1 AND t.id = $2 AND t.removed_at IS NULL
        ON CONFLICT (version_id, team_id, role) DO UPDATE SET fetched_at = $4";
    for batch in found.chunks(FETCHES_AT_ONCE) {
        let mut tx = db.write().await?;
        for (version, Fetch { team, role, .. }) in batch {
            sql!(query, version, team, role, tx.now()).run(&mut tx).await?;
        }
        tx.commit_bookkeeping().await?;
    }
    Ok(unknown)
}
