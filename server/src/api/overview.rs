//! What the dashboard and quick search show.

use axum::Json;
use axum::extract::Path;
use countersign_workflow::queries::search::{Match, Matches, SearchKind};
use countersign_workflow::queries::{Queue, Week};
use countersign_workflow::{Page, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::Answer;
use super::extract::Call;
use super::requests::RequestOut;

#[derive(Serialize, JsonSchema)]
pub struct EmergencyOut {
    #[serde(flatten)]
    request: RequestOut,
    /// The environments that have not caught up.
    lagging: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct WeekOut {
    start: Timestamp,
    requests: usize,
    /// The median, from filing to a reviewer's first decision.
    seconds_to_decision: Option<u64>,
}

pub async fn reviews(call: Call) -> Answer<Page<RequestOut>> {
    Ok(Json(
        call.workflow.queue(&call.actor, Queue::Reviews, &call.paging()?).await?.map(Into::into),
    ))
}

pub async fn sign_offs(call: Call) -> Answer<Page<RequestOut>> {
    Ok(Json(
        call.workflow.queue(&call.actor, Queue::SignOffs, &call.paging()?).await?.map(Into::into),
    ))
}

pub async fn emergencies(call: Call) -> Answer<Page<EmergencyOut>> {
    let open = call.paging()?.slice(call.workflow.open_emergencies(None).await?)?;
    Ok(Json(open.map(|(request, lagging)| EmergencyOut { request: request.into(), lagging })))
}

pub async fn weekly_requests(call: Call) -> Answer<Page<WeekOut>> {
    let week = |Week { start, requests, time_to_decision }| WeekOut {
        start,
        requests,
        seconds_to_decision: time_to_decision.map(|time| time.as_secs()),
    };
    Ok(Json(call.paging()?.slice(call.workflow.weekly_requests().await?)?.map(week)))
}

#[derive(Serialize, JsonSchema)]
pub struct MatchesOut {
    /// Topics and shared subjects.
    names: Vec<Match>,
    fields: Vec<Match>,
    /// The fields that have the text as a tag.
    tagged: Vec<Match>,
    requests: Vec<RequestOut>,
    remarks: Vec<Match>,
    teams: Vec<Match>,
    people: Vec<Match>,
    /// False while subjects wait to be indexed, as just after an import.
    complete: bool,
}

pub async fn search(call: Call) -> Answer<MatchesOut> {
    let Matches { names, fields, tagged, requests, remarks, teams, people, is_complete } =
        call.workflow.search(&call.filter("q"), 25).await?;
    let requests = requests.into_iter().map(Into::into).collect();
    Ok(Json(MatchesOut {
        names,
        fields,
        tagged,
        requests,
        remarks,
        teams,
        people,
        complete: is_complete,
    }))
}

pub async fn search_in(call: Call, Path(kind): Path<SearchKind>) -> Answer<Page<Match>> {
    Ok(Json(call.workflow.search_in(kind, &call.filter("q"), &call.paging()?).await?))
}
