//! Changing a link can release a request, so it is held to the rules of a sign-off.

use super::Link;
use crate::db::Tx;
use crate::notifications::{Audience, Category, Notice};
use crate::requests::is_open;
use crate::{Actor, Error, Result, Workflow};

/// The open requests that wait for the link's team, and on which `actor` could not sign off for it.
async fn beyond_reach(tx: &mut Tx, actor: &Actor, link: &Link) -> Result<Vec<i64>> {
    let query = sql!(
        concat!(
            "SELECT r.id FROM impacts i JOIN requests r ON r.id = i.request_id WHERE ",
            is_open!(),
            " AND i.team_id = $1 AND i.awaits = 1
             AND ($3 = 1 OR r.id IN (SELECT request_id FROM authors WHERE user_id = $2
                    OR user_id IN (SELECT user_id FROM members WHERE team_id = $4)))"
        ),
        link.team_id,
        actor.id,
        actor.role_in(link.team_id).is_none(),
        // Any member may be behind a service token.
        actor.service_team(),
    );
    query.values(tx).await
}

impl Workflow {
    /// After `link` has been changed or removed in `tx`.
    pub(super) async fn follow_edit(
        &self,
        tx: &mut Tx,
        actor: &Actor,
        link: &Link,
        deed: &str,
    ) -> Result<()> {
        let before = beyond_reach(tx, actor, link).await?;
        self.reassess_under(tx, link).await?;
        let after = beyond_reach(tx, actor, link).await?;
        let team = &link.team;
        if let Some(id) = before.iter().find(|id| !after.contains(id)) {
            return Err(Error::forbidden(format!(
                "This would release request #{id}, so a member of {team} who is not its author \
                 must do it."
            )));
        }
        if actor.role_in(link.team_id).is_some() {
            return Ok(());
        }
        let notice = Notice {
            title: format!("Link changed: {} in {}", link.scope(), link.environment),
            body: format!(
                "{}, who is not in {team}, {deed} its link as a {}.",
                actor.name, link.role
            ),
            link_label: "See the topics",
            path: link
                .topic
                .as_ref()
                .map_or("/topics".to_owned(), |topic| format!("/topics/{topic}/links")),
        };
        let told = Audience {
            teams: vec![link.team_id],
            ..Audience::of(Category::Alerts, "link.changed")
        };
        self.notify(tx, &told, &notice).await
    }
}
