//! Namespaces, house rules, personal data, and a field and a topic that are on their way out.

use anyhow::Result;
use countersign_registry::{Connector, Credentials, Proposal};
use countersign_schema::Format;
use countersign_workflow::catalog::{
    Access, Enforcement, LinkRole, NamespaceMode, Role, Rule, RuleKind, value_subject,
};
use countersign_workflow::manage::{
    Deprecation, NewContract, NewLink, NewNamespace, NewTopic, Scope,
};
use countersign_workflow::requests::Seen;
use countersign_workflow::{Actor, Timestamp};
use url::Url;

use super::schemas::{customer, table_row};
use super::seed::{DAY, Shop};

const CUSTOMERS: &str = "customers.registered";
const SIGN_UPS: &str = "customers.sign-ups";

impl Shop<'_> {
    pub async fn add_house_rules(&self, registries: &Url) -> Result<()> {
        let admin = self.user("admin").await?;
        self.clock.hours_ago(9 * DAY, self.set_rules(&admin)).await?;
        Box::pin(self.evolve_customers()).await?;
        // As Debezium would. The next sync finds it.
        let registry = Connector::default().client(&registries.join("dev")?, Credentials::None)?;
        let table = Proposal::new(Format::Avro, &table_row());
        Ok(registry.register("pg.public.carts-value", &table).await.map(drop)?)
    }

    async fn set_rules(&self, admin: &Actor) -> Result<()> {
        let workflow = self.workflow;
        workflow.add_team(admin, "Privacy", "privacy@shop.example").await?;
        self.add_user("privacy-lead", Access::Member).await?;
        workflow.set_member(admin, "Privacy", "privacy-lead", Role::Lead).await?;
        workflow.set_tag_reviewer(admin, "PII", Some("Privacy"), true).await?;
        for (prefix, team, mode) in [
            ("customers.", "Orders", NamespaceMode::Reviewed),
            ("payments.", "Payments", NamespaceMode::Reviewed),
            ("pg.public.", "Orders", NamespaceMode::Observed),
        ] {
            workflow.set_namespace(admin, &NewNamespace { prefix, team, mode }).await?;
        }
        for (namespace, kind, value, enforcement) in [
            (None, RuleKind::TopicName, r"[a-z]+(\.[a-z-]+)+", Enforcement::Advice),
            (Some("customers."), RuleKind::FieldName, "[a-z][a-z0-9_]*", Enforcement::Required),
            (Some("customers."), RuleKind::FieldDoc, "", Enforcement::Required),
        ] {
            let (namespace, value) = (namespace.map(str::to_owned), value.to_owned());
            workflow.set_rule(admin, &Rule { namespace, kind, value, enforcement }, true).await?;
        }
        for (name, description) in [
            (CUSTOMERS, "A customer has opened an account."),
            (SIGN_UPS, "The old shop's account events."),
        ] {
            workflow.add_topic(admin, &NewTopic { name, team: "Orders", description }).await?;
        }
        Ok(())
    }

    async fn evolve_customers(&self) -> Result<()> {
        let (workflow, subject) = (self.workflow, value_subject(CUSTOMERS));
        let (owner, privacy) = (self.user("owner").await?, self.user("privacy-lead").await?);
        let first = async {
            let request =
                self.request("developer", &subject, &customer(1), &[], "For the new shop.").await?;
            workflow
                .approve(&privacy, request.id, Seen { revision: 1, ..Seen::default() }, "")
                .await?;
            self.approve("owner", request).await?;
            let contract =
                Some(NewContract::Fields(vec!["customer_id".into(), "newsletter".into()]));
            let (scope, role) = (Scope::Topic(CUSTOMERS), LinkRole::Consumer);
            let link = NewLink { scope, environment: "DEV", team: "Analytics", role, contract };
            let link = workflow.add_link(&self.user("consumer").await?, &link).await?;
            anyhow::Ok(workflow.accept_link(&owner, link.id, None).await?)
        };
        self.clock.hours_ago(8 * DAY, first).await?;
        let second = async {
            let remarks = "Consent now has a topic of its own.";
            let request = self.request("developer", &subject, &customer(2), &[], remarks).await?;
            self.approve("owner", request).await?;
            anyhow::Ok(workflow.run_due_jobs().await?)
        };
        self.clock.hours_ago(3 * DAY, second).await?;
        let remarks = "Support wants to greet people on their birthday.";
        self.clock
            .hours_ago(1, self.request("developer", &subject, &customer(3), &[], remarks))
            .await?;
        let next_year = Timestamp::now().date()[..4].parse::<i32>()? + 1;
        let deprecation =
            Deprecation { sunset: &format!("{next_year}-06-30"), successor: Some(CUSTOMERS) };
        Ok(workflow.deprecate_topic(&owner, SIGN_UPS, Some(deprecation)).await.map(drop)?)
    }
}
