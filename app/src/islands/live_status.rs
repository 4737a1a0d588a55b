use std::time::Duration;

use leptos::ev::{beforeunload, pageshow};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::reload_if_idle;

const POLL: Duration = Duration::from_millis(700);

/// A word that changes whenever the page of a request or a change set would say something else
/// about the push. The two share their numbers.
#[server(prefix = "/fn", endpoint = "request-progress")]
async fn request_progress(id: i64) -> Result<String, ServerFnError> {
    use countersign_workflow::{ChangeSetId, RequestId};

    use crate::components::{change_set_progress_mark, progress_mark};

    let workflow = crate::web::workflow_of_caller()?;
    if let Ok(request) = workflow.request(RequestId(id)).await {
        return Ok(progress_mark(&request));
    }
    let set = workflow.change_set(ChangeSetId(id)).await;
    Ok(change_set_progress_mark(&set.map_err(|_| ServerFnError::new("no answer"))?))
}

/// Reloads the page of a request that is being published, as soon as there is news.
#[island]
pub fn LiveStatus(id: i64, progress: String) -> impl IntoView {
    let label = RwSignal::new("Check again");
    // A reload would call off the reader's way to the next page.
    let is_leaving = RwSignal::new(false);
    Effect::new(move || {
        window_event_listener(beforeunload, move |_| is_leaving.set(true));
        window_event_listener(pageshow, move |_| is_leaving.set(false));
        watch(id, progress.clone(), label, is_leaving);
    });
    view! {
        <a class="button" href="" aria-live="polite">
            {label}
        </a>
    }
}

fn watch(id: i64, shown: String, label: RwSignal<&'static str>, is_leaving: RwSignal<bool>) {
    spawn_local(async move {
        let is_outdated = request_progress(id).await.is_ok_and(|now| now != shown);
        if !is_outdated || is_leaving.get_untracked() {
            set_timeout(move || watch(id, shown, label, is_leaving), POLL);
        } else if !reload_if_idle() {
            label.set("Reload for the update");
        }
    });
}
