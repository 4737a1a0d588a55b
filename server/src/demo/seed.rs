//! Fills the demo through the ordinary use cases, so that its history is a real one.

use anyhow::{Result, ensure};
use countersign_registry::{Connector, Credentials, Proposal};
use countersign_schema::Format;
use countersign_workflow::catalog::{Access, LinkRole, Policy, Role, value_subject};
use countersign_workflow::manage::{
    EnvironmentInput, NewContract, NewLink, NewTopic, NewUser, Scope,
};
use countersign_workflow::requests::{NewPromotion, Request, Seen, State};
use countersign_workflow::{Actor, Clock, Edit, Workflow};
use url::Url;

use super::ENVIRONMENTS;
use super::schemas::{cancellation, order, payment, shipment, stock};
use super::sharing::{AUDITS, REFUNDS, SCANS};

pub const DAY: u16 = 24;

pub const ORDERS: &str = "orders.placed";
const CANCELLATIONS: &str = "orders.cancelled";
pub const PAYMENTS: &str = "payments.captured";
pub const SHIPMENTS: &str = "shipments.dispatched";
const STOCK: &str = "inventory.stock-levels";

/// A team, its lead and its other member.
const TEAMS: [(&str, &str, &str); 4] = [
    ("Orders", "owner", "developer"),
    ("Payments", "owner", "payments-developer"),
    ("Logistics", "logistics-lead", "logistics-developer"),
    ("Analytics", "analytics-lead", "consumer"),
];

/// A topic, its owners (who also produce to it), its description and its consumers.
const TOPICS: [(&str, &str, &str, &[&str]); 10] = [
    (
        ORDERS,
        "Orders",
        "One event for each completed checkout.",
        &["Payments", "Logistics", "Analytics"],
    ),
    (
        CANCELLATIONS,
        "Orders",
        "Orders cancelled by the customer or by support.",
        &["Payments", "Analytics"],
    ),
    ("orders.returned", "Orders", "Returns, once the warehouse has checked them.", &[]),
    (PAYMENTS, "Payments", "Money collected from the payment provider.", &["Orders", "Analytics"]),
    (SHIPMENTS, "Logistics", "Parcels handed to a carrier.", &["Orders", "Analytics"]),
    (STOCK, "Logistics", "Sellable stock for each product, compacted.", &["Orders"]),
    (SCANS, "Logistics", "Each time a parcel passes a scanner.", &["Analytics"]),
    (REFUNDS, "Payments", "Money returned to a customer.", &["Orders"]),
    (AUDITS[0], "Orders", "Who changed an order by hand.", &["Analytics"]),
    (AUDITS[1], "Payments", "Who touched a payment by hand.", &["Analytics"]),
];

pub async fn shop(workflow: &Workflow, clock: &Clock, registries: &Url) -> Result<()> {
    let shop = Shop { workflow, clock };
    let founding = async {
        let admin = shop.add_people().await?;
        shop.add_environments(&admin, registries).await?;
        shop.add_topics(&admin).await
    };
    clock.hours_ago(70 * DAY, founding).await?;
    clock.hours_ago(66 * DAY, shop.share_schemas()).await?;
    shop.publish_history().await?;
    clock.hours_ago(7 * DAY, shop.agree_contracts()).await?;
    shop.leave_requests_waiting().await?;
    shop.change_shared_schemas().await?;
    Box::pin(shop.add_change_sets()).await?;
    Box::pin(shop.add_house_rules(registries)).await?;
    shop.run_clients().await?;
    shop.import_and_drift(registries).await
}

pub struct Shop<'a> {
    pub workflow: &'a Workflow,
    pub clock: &'a Clock,
}

impl Shop<'_> {
    pub async fn add_user(&self, name: &str, access: Access) -> Result<Actor> {
        if let Ok(known) = self.user(name).await {
            return Ok(known);
        }
        let user = NewUser { name, email: &format!("{name}@shop.example"), access };
        self.workflow.operator_create_user(&user, None).await?;
        self.user(name).await
    }

    pub async fn user(&self, name: &str) -> Result<Actor> {
        Ok(self.workflow.operator_act_as(name).await?)
    }

    async fn add_people(&self) -> Result<Actor> {
        let admin = self.add_user("admin", Access::Superadmin).await?;
        self.add_user("auditor", Access::Auditor).await?;
        for (team, lead, member) in TEAMS {
            self.workflow
                .add_team(&admin, team, &format!("{}@shop.example", team.to_lowercase()))
                .await?;
            for (name, role) in [(lead, Role::Lead), (member, Role::Member)] {
                self.add_user(name, Access::Member).await?;
                self.workflow.set_member(&admin, team, name, role).await?;
            }
        }
        Ok(admin)
    }

    async fn add_environments(&self, admin: &Actor, registries: &Url) -> Result<()> {
        let mut promotes_from = None;
        for name in ENVIRONMENTS {
            let url = registries.join(&name.to_lowercase())?;
            // The stock levels were in the registries before Countersign came.
            let registry = Connector::default().client(&url, Credentials::None)?;
            for version in if name == "PRD" { 1..=1 } else { 1..=2 } {
                registry
                    .register(&value_subject(STOCK), &Proposal::new(Format::Avro, &stock(version)))
                    .await?;
            }
            let input = EnvironmentInput {
                registry_url: url.as_str(),
                promotes_from: promotes_from.replace(name),
                gateway_only: Some(name == "PRD"),
                ..EnvironmentInput::default()
            };
            self.workflow.add_environment(admin, name, &input).await?;
        }
        Ok(())
    }

    async fn add_topics(&self, admin: &Actor) -> Result<()> {
        for (topic, owners, description, consumers) in TOPICS {
            self.workflow
                .add_topic(admin, &NewTopic { name: topic, team: owners, description })
                .await?;
            let consumers = consumers.iter().map(|&team| (team, LinkRole::Consumer));
            for (team, role) in std::iter::once((owners, LinkRole::Producer)).chain(consumers) {
                for environment in ENVIRONMENTS {
                    self.workflow
                        .add_link(
                            admin,
                            &NewLink {
                                scope: Scope::Topic(topic),
                                environment,
                                team,
                                role,
                                contract: None,
                            },
                        )
                        .await?;
                }
            }
        }
        Ok(())
    }

    async fn publish_history(&self) -> Result<()> {
        let orders = ("developer", "owner");
        let payments = ("payments-developer", "owner");
        let logistics = ("logistics-developer", "logistics-lead");
        // Days ago, who asks and approves, where, what, why, and how many environments it reached.
        let history = [
            (63, orders, ORDERS, order(1), "The first event of the new checkout.", 3),
            (55, payments, PAYMENTS, payment(1), "Lets Orders stop polling the provider.", 3),
            (41, logistics, SHIPMENTS, shipment(1), "Replaces the nightly file.", 3),
            (30, orders, ORDERS, order(2), "We open in Sweden next month.", 3),
            (21, orders, CANCELLATIONS, cancellation(1), "Refunds need to know.", 2),
            (15, logistics, SHIPMENTS, shipment(2), "For the dispatch mail.", 1),
            (10, orders, ORDERS, order(3), "Gift messages for the holidays.", 2),
        ];
        for (days, (author, reviewer), topic, schema, remarks, reach) in history {
            for step in 0..reach {
                let hours = (days - 2 * step as u16) * DAY;
                let request = match step {
                    0 => {
                        self.clock
                            .hours_ago(hours, self.submit(author, topic, &schema, remarks))
                            .await?
                    }
                    _ => self.clock.hours_ago(hours, self.promote(author, topic, step, "")).await?,
                };
                self.clock.hours_ago(hours - 3, self.approve(reviewer, request)).await?;
            }
        }
        Ok(())
    }

    /// Analytics reads the coupon code, which a request will remove. Payments does not.
    async fn agree_contracts(&self) -> Result<()> {
        let (workflow, owner) = (self.workflow, self.user("owner").await?);
        let fields = |paths: [&str; 3]| NewContract::Fields(paths.map(str::to_owned).into());
        for link in workflow.links(&workflow.topic(ORDERS).await?).await? {
            let (member, contract) = match link.team.as_str() {
                "Analytics" => ("consumer", fields(["coupon_code", "placed_at", "total_cents"])),
                "Payments" => {
                    ("payments-developer", fields(["currency", "order_id", "total_cents"]))
                }
                _ => continue,
            };
            workflow
                .set_contract(&self.user(member).await?, link.id, Some(&contract), Edit::default())
                .await?;
            workflow.accept_link(&owner, link.id, None).await?;
        }
        for reader in ["owner", "developer", "consumer"] {
            workflow.mark_read(&self.user(reader).await?, None).await?;
        }
        let policy = Policy { allows_emergencies: true, ..Policy::default() };
        workflow.set_policy(&self.user("admin").await?, "PRD", &policy, true).await?;
        Ok(())
    }

    async fn leave_requests_waiting(&self) -> Result<()> {
        let workflow = self.workflow;
        let (owner, consumer) = (self.user("owner").await?, self.user("consumer").await?);

        let schema = payment(2);
        let careless = self.submit("consumer", PAYMENTS, &schema, "For the fraud dashboard.");
        let id = self.clock.hours_ago(6 * DAY, careless).await?.id;
        let reason = "Card numbers must never be on a topic. The last four digits are fine.";
        self.clock.hours_ago(5 * DAY, workflow.decline(&owner, id, reason, None)).await?;

        let schema = cancellation(2);
        let vague = self.submit("developer", CANCELLATIONS, &schema, "Support wants to see why.");
        let id = self.clock.hours_ago(4 * DAY, vague).await?.id;
        let reason = "Free text may hold personal data. Could this be an enum?";
        self.clock.hours_ago(3 * DAY, workflow.ask_for_changes(&owner, id, reason, None)).await?;

        let schema = order(4);
        let remarks = "An order can now have several promotions, so the single coupon code goes.";
        let removal = self.submit("developer", ORDERS, &schema, remarks);
        let id = self.clock.hours_ago(2 * DAY, removal).await?.id;
        let worry = "Our revenue report still reads this. We can switch this week.";
        self.clock
            .hours_ago(40, workflow.comment(&consumer, id, Some("coupon_code"), worry, None))
            .await?;

        let schema = payment(3);
        let careful = self.submit("consumer", PAYMENTS, &schema, "Only the last four digits.");
        self.clock.hours_ago(30, careful).await?;
        let promotion = self.promote("developer", ORDERS, 2, "It has run in TST without trouble.");
        self.clock.hours_ago(26, promotion).await.map(drop)
    }

    async fn submit(
        &self,
        author: &str,
        topic: &str,
        schema: &str,
        remarks: &str,
    ) -> Result<Request> {
        self.request(author, &value_subject(topic), schema, &[], remarks).await
    }

    /// To the environment at `step`, from the one before.
    async fn promote(
        &self,
        author: &str,
        topic: &str,
        step: usize,
        remarks: &str,
    ) -> Result<Request> {
        let (from, to) = (ENVIRONMENTS[step - 1], ENVIRONMENTS[step]);
        let promotion = NewPromotion {
            subject: &value_subject(topic),
            from,
            to,
            version: None,
            remarks,
            force: None,
            alone: false,
        };
        Ok(self.workflow.promote(&self.user(author).await?, &promotion).await?)
    }

    pub async fn approve(&self, reviewer: &str, request: Request) -> Result<()> {
        self.workflow
            .approve(
                &self.user(reviewer).await?,
                request.id,
                Seen { revision: request.revision, ..Seen::default() },
                "",
            )
            .await?;
        self.workflow.run_due_jobs().await?;
        let state = self.workflow.request(request.id).await?.state;
        ensure!(state == State::Published, "request {} is {state}", request.id);
        Ok(())
    }
}
