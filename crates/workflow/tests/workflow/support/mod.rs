//! A shop with DEV, TST and PRD. Orders (`author`, `owner`, `colleague`) owns the topic `orders`,
//! and Analytics (`outsider`) does not.

mod installation;
pub mod provider;
mod registry;

use countersign_workflow::catalog::{Access, Link, LinkRole, NamespaceMode, Policy, Role, Topic};
use countersign_workflow::manage::{
    EnvironmentInput, NewContract, NewLink, NewNamespace, NewTopic, NewUser, Scope,
};
use countersign_workflow::mirror::sync::Sync;
use countersign_workflow::mirror::{Drift, DriftFilter, Origin};
use countersign_workflow::notify::Mail;
use countersign_workflow::queries::{AuditFilter, Queue};
use countersign_workflow::requests::{
    NewPromotion, NewRequest, Request, Revised, SchemaFile, Seen, SignOffAnswer, SignOffDecision,
    State,
};
use countersign_workflow::{
    Actor, Code, Edit, Error, Logged, Paging, Refusal, RequestId, Result, Workflow,
};
pub use installation::Installation;
pub use registry::{Mood, Registry};

pub const SUBJECT: &str = "orders-value";
pub const CONFIRMED: Edit = Edit { revision: None, is_confirmed: true };

/// Each is compatible with the others.
pub fn order(optional_fields: usize) -> String {
    let optional =
        (0..optional_fields).map(|n| format!(r#",{{"name":"f{n}","type":"int","default":0}}"#));
    record(&optional.collect::<String>())
}

/// Adds a field without a default.
pub fn breaking_order() -> String {
    record(r#",{"name":"total","type":"long"}"#)
}

pub fn record(more: &str) -> String {
    format!(
        r#"{{"type":"record","name":"Order","fields":[{{"name":"id","type":"string"}}{more}]}}"#
    )
}

pub fn fields(path: &str) -> NewContract<'static> {
    NewContract::Fields(vec![path.to_owned()])
}

pub fn schema(text: &str) -> Option<NewContract<'_>> {
    Some(NewContract::Schema { bytes: text.as_bytes(), format: None, message: None })
}

pub fn file(schema: &str) -> SchemaFile<'_> {
    SchemaFile { bytes: schema.as_bytes(), ..SchemaFile::default() }
}

pub fn environment<'a>(
    registry_url: &'a str,
    promotes_from: Option<&'a str>,
) -> EnvironmentInput<'a> {
    EnvironmentInput { registry_url, promotes_from, ..EnvironmentInput::default() }
}

pub trait Refused {
    fn refusal(self) -> Refusal;

    #[track_caller]
    fn code(self) -> Code
    where
        Self: Sized,
    {
        self.refusal().code
    }
}

impl<T> Refused for Result<T> {
    #[track_caller]
    fn refusal(self) -> Refusal {
        match self {
            Err(Error::Refused(refusal)) => *refusal,
            Err(fault) => panic!("a fault, not a refusal: {fault}"),
            Ok(_) => panic!("it was not refused"),
        }
    }
}

pub struct Shop {
    pub app: Workflow,
    pub installation: Installation,
    pub dev: Registry,
    pub tst: Registry,
    pub prd: Registry,
    pub admin: Actor,
    pub auditor: Actor,
    pub author: Actor,
    pub owner: Actor,
    pub colleague: Actor,
    pub outsider: Actor,
}

impl Shop {
    pub async fn open() -> Self {
        let installation = Installation::new().await;
        let app = installation.start().await;
        let add_user = async |name: &str, access| {
            let user = NewUser { name, email: &format!("{name}@shop.example"), access };
            app.operator_create_user(&user, None).await.unwrap();
            app.operator_act_as(name).await.unwrap()
        };
        let admin = add_user("admin", Access::Superadmin).await;
        let auditor = add_user("auditor", Access::Auditor).await;
        for team in ["Orders", "Analytics"] {
            app.add_team(&admin, team, &format!("{}@shop.example", team.to_lowercase()))
                .await
                .unwrap();
        }
        let add_member = async |name: &str, team, role| {
            add_user(name, Access::Member).await;
            app.set_member(&admin, team, name, role).await.unwrap();
            app.operator_act_as(name).await.unwrap()
        };
        let author = add_member("author", "Orders", Role::Member).await;
        let owner = add_member("owner", "Orders", Role::Lead).await;
        let colleague = add_member("colleague", "Orders", Role::Member).await;
        let outsider = add_member("outsider", "Analytics", Role::Member).await;

        let (dev, tst, prd) =
            (Registry::start().await, Registry::start().await, Registry::start().await);
        for (name, registry, parent) in
            [("DEV", &dev, None), ("TST", &tst, Some("DEV")), ("PRD", &prd, Some("TST"))]
        {
            app.add_environment(&admin, name, &environment(&registry.url, parent)).await.unwrap();
        }
        app.add_topic(&author, &NewTopic { name: "orders", team: "Orders", description: "" })
            .await
            .unwrap();
        Self {
            app,
            installation,
            dev,
            tst,
            prd,
            admin,
            auditor,
            author,
            owner,
            colleague,
            outsider,
        }
    }

    /// Adds the team if it is new.
    pub async fn member(&self, name: &str, team: &str, role: Role) -> Actor {
        if self.app.team(team).await.is_err() {
            self.app.add_team(&self.admin, team, "").await.unwrap();
        }
        let user = NewUser { name, email: &format!("{name}@shop.example"), access: Access::Member };
        self.app.operator_create_user(&user, None).await.unwrap();
        self.app.set_member(&self.admin, team, name, role).await.unwrap();
        self.app.operator_act_as(name).await.unwrap()
    }

    pub async fn set_policy(&self, environment: &str, policy: Policy) {
        self.app.set_policy(&self.admin, environment, &policy, true).await.unwrap();
    }

    pub async fn namespace(&self, prefix: &str, team: &str, mode: NamespaceMode) {
        self.app.set_namespace(&self.admin, &NewNamespace { prefix, team, mode }).await.unwrap();
    }

    pub async fn add_topic(&self, name: &str, team: &str) -> Result<Topic> {
        self.app.add_topic(&self.admin, &NewTopic { name, team, description: "" }).await
    }

    pub async fn link(
        &self,
        team: &str,
        environment: &str,
        role: LinkRole,
        contract: Option<NewContract<'_>>,
    ) -> Link {
        let link = NewLink { scope: Scope::Topic("orders"), environment, team, role, contract };
        self.app.add_link(&self.admin, &link).await.unwrap()
    }

    /// A consumer in DEV that reads `field`, accepted by the owners.
    pub async fn reader_of(&self, team: &str, field: &str) -> Link {
        let link = self.link(team, "DEV", LinkRole::Consumer, Some(fields(field))).await;
        self.app.accept_link(&self.owner, link.id, None).await.unwrap()
    }

    pub async fn missing(&self, request: &Request) -> Vec<String> {
        let needs = self.app.review(request.id).await.unwrap().approval_status.requirements;
        needs.into_iter().filter(|need| !need.is_met).map(|need| need.what).collect()
    }

    pub async fn queue(&self, actor: &Actor, queue: Queue) -> Vec<RequestId> {
        let page = self.app.queue(actor, queue, &Paging::first(50)).await.unwrap();
        page.items.iter().map(|request| request.id).collect()
    }

    pub async fn submit_to(
        &self,
        actor: &Actor,
        subject: &str,
        environment: &str,
        schema: &str,
    ) -> Result<Request> {
        self.app
            .submit(
                actor,
                &NewRequest {
                    subject,
                    environment,
                    schema: file(schema),
                    remarks: "",
                    ..NewRequest::default()
                },
            )
            .await
    }

    pub async fn submit(&self, actor: &Actor, schema: &str) -> Result<Request> {
        self.submit_to(actor, SUBJECT, "DEV", schema).await
    }

    pub async fn pending(&self, schema: &str) -> Request {
        self.submit(&self.author, schema).await.unwrap()
    }

    pub async fn promote(&self, from: &str, to: &str, version: Option<i64>) -> Result<Request> {
        self.app
            .promote(
                &self.author,
                &NewPromotion {
                    subject: SUBJECT,
                    from,
                    to,
                    version,
                    remarks: "",
                    force: None,
                    alone: false,
                },
            )
            .await
    }

    pub async fn revise(&self, actor: &Actor, request: &Request, schema: &str) -> Result<Request> {
        self.app
            .revise(
                actor,
                request.id,
                Revised::Schema(file(schema)),
                None,
                "",
                Some(request.revision),
            )
            .await
    }

    pub async fn hours_ago<T>(&self, hours: u16, work: impl Future<Output = T>) -> T {
        self.installation.clock.hours_ago(hours, work).await
    }

    /// Approves the revision that `request` was read at.
    pub async fn approve(&self, actor: &Actor, request: &Request) -> Result<Request> {
        self.app
            .approve(
                actor,
                request.id,
                Seen {
                    revision: request.revision,
                    round: Some(request.round),
                    acknowledges: false,
                },
                "",
            )
            .await
    }

    /// Signs off, objects or overrides for Analytics.
    pub async fn say(
        &self,
        actor: &Actor,
        request: &Request,
        answer: SignOffAnswer,
        reason: &str,
    ) -> Result<Request> {
        let say = SignOffDecision { team: "Analytics", answer, revision: request.revision, reason };
        self.app.decide_sign_off(actor, request.id, say).await
    }

    pub async fn approved(&self, schema: &str) -> Request {
        self.approve(&self.owner, &self.pending(schema).await).await.unwrap()
    }

    /// The request after the worker has had one try.
    pub async fn work(&self, request: &Request) -> Request {
        self.app.run_due_jobs().await.unwrap();
        self.app.request(request.id).await.unwrap()
    }

    pub async fn see_through(&self, request: Request) -> Request {
        let request = self.work(&self.approve(&self.owner, &request).await.unwrap()).await;
        assert_eq!(request.state, State::Published, "{:?}", request.state_reason);
        request
    }

    pub async fn published(&self, schema: &str) -> Request {
        self.see_through(self.pending(schema).await).await
    }

    pub async fn origins(&self, subject: &str, environment: &str) -> Vec<(i64, Origin)> {
        let (subject, environment) =
            (self.app.subject(subject).await, self.app.environment(environment).await);
        let in_environment =
            self.app.versions_in(&subject.unwrap(), environment.unwrap()).await.unwrap();
        in_environment.versions.iter().map(|version| (version.number, version.origin)).collect()
    }

    /// One that an admin starts, run to its end.
    pub async fn sync(&self, environment: &str) -> Sync {
        self.app.start_sync(&self.admin, environment).await.unwrap();
        self.app.run_due_jobs().await.unwrap();
        self.latest_sync(environment).await
    }

    pub async fn latest_sync(&self, environment: &str) -> Sync {
        self.app.latest_sync(&self.app.environment(environment).await.unwrap()).await.unwrap()
    }

    /// The open drift, oldest first.
    pub async fn drift(&self) -> Vec<Drift> {
        let page = self.app.drifts(&DriftFilter::default(), &Paging::first(500)).await.unwrap();
        page.items.into_iter().rev().collect()
    }

    /// Those whose title starts with `title`, oldest first.
    pub async fn mails(&self, title: &str) -> Vec<Mail> {
        let all = self.app.mails(&self.admin, None, &Paging::first(500)).await.unwrap().items;
        all.into_iter().rev().filter(|mail| mail.title.starts_with(title)).collect()
    }

    /// Who was mailed, by the first part of their address.
    pub async fn mailed(&self, title: &str) -> Vec<String> {
        self.mails(title)
            .await
            .iter()
            .map(|mail| mail.recipient.replace("@shop.example", ""))
            .collect()
    }

    /// Oldest first.
    pub async fn audit(&self, filter: AuditFilter) -> Vec<Logged> {
        let log = self.app.audit_log(&self.auditor, &filter, &Paging::first(500)).await.unwrap();
        log.items.into_iter().rev().collect()
    }
}

/// Waits for what happens in the background.
pub async fn until(holds: impl AsyncFn() -> bool) {
    let mut polls = tokio::time::interval(std::time::Duration::from_millis(20));
    let reached = async {
        while !holds().await {
            polls.tick().await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(30), reached)
        .await
        .expect("it did not happen");
}
