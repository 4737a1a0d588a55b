use axum::Json;
use axum::extract::Path;
use axum::response::Response;
use countersign_workflow::queries::{
    AuditFilter, CSV, ExportFormat, PublishedChange, ReportFilter,
};
use countersign_workflow::{Logged, Page};

use super::extract::Call;
use super::{Answer, Problem, file};

pub async fn list(call: Call) -> Answer<Page<Logged>> {
    let filter = AuditFilter::named(|name| call.filter(name));
    Ok(Json(call.workflow.audit_log(&call.actor, &filter, &call.paging()?).await?))
}

pub async fn export(call: Call) -> Result<Response, Problem> {
    let format = call.choice("format")?.unwrap_or(ExportFormat::Jsonl);
    let filter = AuditFilter::named(|name| call.filter(name));
    Ok(file(
        format.media_type(),
        call.workflow.export_audit_log(&call.actor, filter, format).await?,
    ))
}

pub async fn published_changes(call: Call) -> Answer<Page<PublishedChange>> {
    let filter = ReportFilter::named(|name| call.filter(name));
    Ok(Json(call.workflow.published_changes(&call.actor, &filter, &call.paging()?).await?))
}

pub async fn export_published_changes(call: Call) -> Result<Response, Problem> {
    let filter = ReportFilter::named(|name| call.filter(name));
    Ok(file(CSV, call.workflow.export_published_changes(&call.actor, filter).await?))
}

pub async fn of_topic(call: Call, Path(topic): Path<String>) -> Answer<Page<Logged>> {
    Ok(Json(
        call.workflow
            .topic_history(&call.workflow.topic(&topic).await?.name, &call.paging()?)
            .await?,
    ))
}

pub async fn of_subject(call: Call, Path(subject): Path<String>) -> Answer<Page<Logged>> {
    Ok(Json(
        call.workflow
            .subject_history(&call.workflow.subject(&subject).await?, &call.paging()?)
            .await?,
    ))
}
