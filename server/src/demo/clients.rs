//! What the teams' Kafka clients have fetched through the gateway.

use anyhow::Result;
use countersign_workflow::catalog::LinkRole::{Consumer, Producer};
use countersign_workflow::catalog::value_subject;
use countersign_workflow::usage::{Fetch, Fetched};

use super::seed::{ORDERS, SHIPMENTS, Shop};

impl Shop<'_> {
    pub async fn run_clients(&self) -> Result<()> {
        let workflow = self.workflow;
        for (hours, team, role, topic, environment, number) in [
            (2, "Orders", Producer, ORDERS, "DEV", 3),
            (2, "Analytics", Consumer, ORDERS, "DEV", 3),
            (9, "Orders", Producer, ORDERS, "PRD", 2),
            (80, "Analytics", Consumer, ORDERS, "PRD", 1),
            (8, "Analytics", Consumer, ORDERS, "PRD", 2),
            (30, "Payments", Consumer, ORDERS, "PRD", 2),
            (20, "Logistics", Producer, SHIPMENTS, "PRD", 1),
            // Payments has no link to this topic.
            (4, "Payments", Consumer, SHIPMENTS, "PRD", 1),
        ] {
            let fetch = Fetch {
                environment: workflow.environment(environment).await?.id,
                team: workflow.team(team).await?.id,
                role,
                what: Fetched::Version { subject: value_subject(topic), number },
            };
            self.clock.hours_ago(hours, Box::pin(workflow.note_fetches(&[fetch]))).await?;
        }
        Ok(())
    }
}
