//! Makes the set-up match a file, in one transaction and by the commands that the pages use. A dry
//! run does the same and rolls it back, so it finds every mistake that the real run would.

use std::collections::BTreeMap;

use super::{Applied, EnvironmentSetup, NamespaceSetup, Setup, TeamSetup};
use crate::base::{Tx, input};
use crate::catalog::accounts::find_user;
use crate::catalog::{
    Policy, Role, Rule, TagReviewer, Team, environments, namespaces, tags, teams,
};
use crate::manage::environments::{policy, save};
use crate::manage::{self, EnvironmentInput, NewNamespace, rules};
use crate::{Actor, Context, Edit, Entry, Error, Result, requests};

struct Run<'a> {
    cx: &'a Context,
    tx: Tx,
    actor: &'a Actor,
    notes: Vec<String>,
    /// What it does to waiting requests.
    effects: Vec<String>,
}

impl Run<'_> {
    async fn log(&mut self, entry: Entry) -> Result<()> {
        entry.write(&mut self.tx).await
    }

    async fn add_team(&mut self, name: &str) -> Result<()> {
        match teams::optional(&mut self.tx, name).await? {
            Some(team) if teams::name_key(&team.name) == teams::name_key(name) => Ok(()),
            Some(team) => {
                refuse!(Invalid, "That team is now called {}. Change the file.", team.name)
            }
            None => {
                let name = teams::checked_name(name)?;
                manage::teams::insert(&mut self.tx, name, None).await?;
                self.log(Entry::new(&self.actor.name, "team.added", "").team(name)).await
            }
        }
    }

    async fn team(&mut self, wanted: &TeamSetup) -> Result<()> {
        let (settings, actor) = (&self.cx.settings, self.actor);
        let team = teams::find(&mut self.tx, &wanted.name).await?;
        if team.email != wanted.email {
            let email = wanted.email.as_deref().unwrap_or_default();
            let entry = manage::teams::put_mailbox(&mut self.tx, actor, &team, email).await?;
            self.log(entry).await?;
        }
        if team.fallback != wanted.fallback {
            let fallback = wanted.fallback.as_deref();
            let entry =
                manage::teams::put_fallback(settings, &mut self.tx, actor, &team, fallback).await?;
            self.log(entry).await?;
        }
        match (&wanted.leads, &wanted.members) {
            (None, None) => Ok(()),
            _ => self.members(&team, wanted).await,
        }
    }

    async fn members(&mut self, team: &Team, wanted: &TeamSetup) -> Result<()> {
        let present = teams::members_of(&mut self.tx, team).await?;
        let mut roles: BTreeMap<String, [Option<Role>; 2]> = present
            .iter()
            .map(|each| (each.name.to_lowercase(), [Some(each.role), None]))
            .collect();
        for (names, role) in [(&wanted.members, Role::Member), (&wanted.leads, Role::Lead)] {
            for name in names.iter().flatten() {
                roles.entry(name.trim().to_lowercase()).or_default()[1] = Some(role);
            }
        }
        for (name, [_, role]) in roles.into_iter().filter(|(_, [now, wanted])| now != wanted) {
            let user = match find_user(&mut self.tx, &name).await {
                Err(Error::Refused(_)) => {
                    let team = &team.name;
                    self.notes.push(format!(
                        "`{name}` has no account yet, and so was not added to {team}."
                    ));
                    continue;
                }
                user => user?,
            };
            let entry = manage::teams::put_role(
                &self.cx.settings,
                &mut self.tx,
                self.actor,
                team,
                &user,
                role,
            )
            .await?;
            self.log(entry).await?;
        }
        Ok(())
    }

    async fn environment(&mut self, wanted: &EnvironmentSetup) -> Result<()> {
        let (cx, actor, name) = (self.cx, self.actor, wanted.name.trim());
        let all = environments::all(&mut self.tx).await?;
        let before = all
            .iter()
            .find(|each| each.name.eq_ignore_ascii_case(name))
            .map(EnvironmentSetup::from);
        let input = EnvironmentInput {
            registry_kind: wanted.kind,
            registry_url: &wanted.url,
            context: &wanted.context,
            subject_prefix: &wanted.subject_prefix,
            promotes_from: wanted.promotes_from.as_deref(),
            direct_requests: wanted.direct_requests,
            gateway_only: Some(wanted.gateway_only),
            ..EnvironmentInput::default()
        };
        let (saved, entry) = match &before {
            Some(before)
                if *before
                    == (EnvironmentSetup { policy: before.policy.clone(), ..wanted.clone() }) =>
            {
                (environments::find(&mut self.tx, name).await?, None)
            }
            Some(_) => save::update_environment(cx, &mut self.tx, actor, name, &input)
                .await
                .map(|(saved, entry)| (saved, Some(entry)))?,
            None => {
                self.notes.push(format!(
                    "If the registry of {name} needs credentials, enter them under Admin."
                ));
                save::insert_environment(cx, &mut self.tx, actor, name, &input)
                    .await
                    .map(|(saved, entry)| (saved, Some(entry)))?
            }
        };
        if let Some(entry) = entry {
            self.log(entry).await?;
        }
        let wanted =
            wanted.policy.clone().map(|it| Policy { revision: saved.policy.revision, ..it });
        if let Some(wanted) = wanted.filter(|wanted| *wanted != saved.policy) {
            let (entry, effects) =
                policy::update_policy(&cx.settings, &mut self.tx, actor, name, &wanted).await?;
            self.effects.extend(effects);
            self.log(entry).await?;
        }
        Ok(())
    }

    /// Each goes after the one that it promotes from, whatever the file's order.
    async fn environments(&mut self, wanted: &[EnvironmentSetup]) -> Result<()> {
        let mut left = Vec::from_iter(wanted);
        while !left.is_empty() {
            let is_parent_left = |it: &&EnvironmentSetup| {
                it.promotes_from.as_ref().is_some_and(|parent| {
                    left.iter().any(|each| each.name.eq_ignore_ascii_case(parent))
                })
            };
            let next = left.remove(left.iter().position(|it| !is_parent_left(it)).unwrap_or(0));
            self.environment(next).await.map_err(|error| error.about(&next.name))?;
        }
        Ok(())
    }

    async fn namespaces(
        &mut self,
        present: &[NamespaceSetup],
        wanted: &[NamespaceSetup],
    ) -> Result<()> {
        let is_wanted = |prefix: &str| {
            wanted.iter().any(|it| namespaces::checked_prefix(&it.prefix).ok() == Some(prefix))
        };
        for gone in present.iter().filter(|each| !is_wanted(&each.prefix)) {
            let entry = manage::namespaces::delete(&mut self.tx, self.actor, &gone.prefix).await?;
            self.log(entry).await?;
        }
        // The longest first, or a shorter one would take what has no owners there.
        let mut changed = Vec::from_iter(wanted.iter().filter(|each| !present.contains(each)));
        changed.sort_by_key(|each| std::cmp::Reverse(each.prefix.len()));
        for NamespaceSetup { prefix, team, mode } in changed {
            let new = NewNamespace { prefix, team, mode: *mode };
            let entry =
                manage::namespaces::put(&self.cx.settings, &mut self.tx, self.actor, &new).await;
            self.log(entry.map_err(|error| error.about(prefix))?).await?;
        }
        Ok(())
    }

    async fn rules(&mut self, wanted: &[Rule]) -> Result<()> {
        let present = crate::catalog::rules::all(&mut self.tx).await?;
        let is_replaced = |old: &Rule| {
            wanted.iter().any(|it| (&it.namespace, it.kind) == (&old.namespace, old.kind))
        };
        for Rule { namespace, kind, .. } in present.iter().filter(|old| !is_replaced(old)) {
            let entry =
                rules::delete_rule(&mut self.tx, self.actor, namespace.as_deref(), *kind).await?;
            self.log(entry).await?;
        }
        for rule in wanted.iter().filter(|rule| !present.contains(rule)) {
            let entry = rules::put_rule(&mut self.tx, self.actor, rule).await;
            self.log(entry.map_err(|error| error.about(rule.kind.into()))?).await?;
        }
        Ok(())
    }

    async fn tags(&mut self, present: &[TagReviewer], wanted: &[TagReviewer]) -> Result<()> {
        let gone =
            present.iter().filter(|old| wanted.iter().all(|it| tags::key(&it.tag) != old.tag));
        let changed = wanted.iter().filter(|each| !present.contains(each));
        let all = gone
            .map(|it| (&it.tag, None))
            .chain(changed.map(|it| (&it.tag, Some(it.team.as_str()))));
        for (tag, team) in Vec::from_iter(all) {
            let entry =
                rules::put_tag_reviewer(&self.cx.settings, &mut self.tx, self.actor, tag, team)
                    .await;
            self.log(entry.map_err(|error| error.about(tag))?).await?;
        }
        Ok(())
    }

    /// Teams and environments hold history and credentials, so a file never removes them.
    fn note_kept(&mut self, what: &str, present: Vec<&String>, wanted: Vec<&String>) {
        let is_wanted =
            |name: &String| wanted.iter().any(|it| teams::name_key(it) == teams::name_key(name));
        let kept = Vec::from_iter(present.into_iter().filter(|name| !is_wanted(name)));
        if !kept.is_empty() {
            let kept = input::listed(&kept);
            self.notes.push(format!(
                "These {what} are not in the file, and stay until you remove them: {kept}."
            ));
        }
    }

    async fn all(&mut self, before: &Setup, wanted: &Setup) -> Result<()> {
        if let Some((present, wanted)) = before.teams.as_ref().zip(wanted.teams.as_ref()) {
            for team in wanted {
                self.add_team(&team.name).await.map_err(|error| error.about(&team.name))?;
            }
            for team in wanted.iter().filter(|team| !present.contains(team)) {
                self.team(team).await.map_err(|error| error.about(&team.name))?;
            }
            let [present, wanted] =
                [present, wanted].map(|all| all.iter().map(|it| &it.name).collect());
            self.note_kept("teams", present, wanted);
        }
        if let Some((present, wanted)) =
            before.environments.as_ref().zip(wanted.environments.as_ref())
        {
            self.environments(wanted).await?;
            let [present, wanted] =
                [present, wanted].map(|all| all.iter().map(|it| &it.name).collect());
            self.note_kept("environments", present, wanted);
        }
        if let Some((present, wanted)) = before.namespaces.as_ref().zip(wanted.namespaces.as_ref())
        {
            self.namespaces(present, wanted).await?;
        }
        if let Some(wanted) = &wanted.rules {
            self.rules(wanted).await?;
        }
        if let Some((present, wanted)) = before.tags.as_ref().zip(wanted.tags.as_ref()) {
            self.tags(present, wanted).await?;
        }
        for (key, is_left_out) in [
            ("namespaces", wanted.namespaces.is_none() && before.namespaces != Some(Vec::new())),
            ("rules", wanted.rules.is_none() && before.rules != Some(Vec::new())),
            ("tags", wanted.tags.is_none() && before.tags != Some(Vec::new())),
        ] {
            let may_go = key == "rules" && wanted.namespaces.is_some();
            let unless = if may_go { " unless their namespace is removed" } else { "" };
            let note = || {
                format!(
                    "The file has no {key}, so they stay{unless}. To remove them all, write \
                     `{key} = []` at its top."
                )
            };
            self.notes.extend(is_left_out.then(note));
        }
        Ok(())
    }
}

pub async fn apply_setup(
    cx: &Context,
    actor: &Actor,
    wanted: &Setup,
    is_dry_run: bool,
    is_confirmed: bool,
) -> Result<Applied> {
    actor.must_be_superadmin()?;
    wanted.must_name_each_once()?;
    transaction!(cx.db.write(), |tx| {
        let before = Setup::read(&mut tx).await?;
        let mut run = Run { cx, tx, actor, notes: Vec::new(), effects: Vec::new() };
        Box::pin(run.all(&before, wanted)).await?;
        let Run { mut tx, notes, mut effects, .. } = run;
        // Compared as stored, so that another spelling of the same setting is no change.
        let changes = Setup::read(&mut tx).await?.changes_from(&before);
        if changes.is_empty() {
            return Ok(Applied { changes, notes });
        }
        let what = format!("{} applied a set-up file.", actor.name);
        effects.extend(requests::reassess_rules_after(&cx.settings, &mut tx, actor, &what).await?);
        if is_dry_run {
            return Ok(Applied { changes, notes: [effects, notes].concat() });
        }
        Edit { revision: None, is_confirmed }.must_confirm(effects)?;
        let names = Vec::from_iter(changes.iter().map(|each| each.what.replace('`', "")));
        tx.commit(Entry::new(&actor.name, "database.setup_applied", input::listed(&names))).await?;
        Ok(Applied { changes, notes })
    })
}
