//! Whose clients fetched what through the gateway.

use axum::Json;
use axum::extract::Path;
use countersign_workflow::Page;
use countersign_workflow::usage::ClientUsage;

use super::Answer;
use super::extract::Call;

pub async fn of_topic(call: Call, Path(name): Path<String>) -> Answer<Page<ClientUsage>> {
    let all = call.workflow.usage_of_topic(&call.workflow.topic(&name).await?).await?;
    Ok(Json(call.paging()?.slice(all)?))
}

pub async fn of_subject(call: Call, Path(name): Path<String>) -> Answer<Page<ClientUsage>> {
    let subject = call.workflow.subject(&name).await?;
    let environment = match call.filter("environment").as_str() {
        "" => None,
        name => Some(call.workflow.environment(name).await?.id),
    };
    let all = call.workflow.usage_of_subject(&subject, environment).await?;
    Ok(Json(call.paging()?.slice(all)?))
}
