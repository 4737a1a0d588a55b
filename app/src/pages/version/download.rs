use axum::extract::Path;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use countersign_schema::Format;

use crate::web::{Reply, Visit, paths};

/// The text as it was approved, or for an import as the registry holds it.
pub async fn file(
    Path((subject, environment, number)): Path<(String, String, i64)>,
    visit: Visit,
) -> Reply {
    let subject = visit.workflow().subject(&subject).await?;
    let version = visit.workflow().version_even_if_deleted(&subject, &environment, number).await?;
    let extension = version.format.parse().map_or("txt", Format::extension);
    let name =
        format!("{}-{}-v{number}.{extension}", subject.name.replace('/', "-"), version.environment);
    let headers = [
        (CONTENT_TYPE, "text/plain; charset=utf-8".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", paths::encode(&name))),
    ];
    Ok((headers, version.schema).into_response())
}
