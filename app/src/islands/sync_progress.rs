use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;

const POLL: Duration = Duration::from_millis(400);

/// How many subjects have been read, and of how many. `None` once the sync has ended.
#[server(prefix = "/fn", endpoint = "sync-progress")]
async fn sync_progress_of(environment: String) -> Result<Option<(i64, i64)>, ServerFnError> {
    let workflow = crate::web::workflow_of_caller()?;
    let sync = async { workflow.latest_sync(&workflow.environment(&environment).await?).await };
    let sync = sync.await.map_err(|_| ServerFnError::new("no answer"))?;
    let is_running = sync.state == countersign_workflow::mirror::SyncState::Running;
    Ok(is_running.then_some((sync.done, sync.total)))
}

/// A bar that fills, and loads the page again at the end.
#[island]
pub fn SyncProgress(environment: String, done: i64, total: i64) -> impl IntoView {
    let (progress, here) =
        (RwSignal::new((done, total)), format!("/admin/environments/{environment}/sync"));
    let after = here.clone();
    Effect::new(move || watch(environment.clone(), after.clone(), progress));
    view! {
        <div class="actions">
            <progress
                aria-label="Subjects read"
                max=move || progress.get().1.max(1)
                value=move || progress.get().0
            ></progress>
            <span>
                {move || match progress.get() {
                    (_, 0) => "Listing the subjects".to_owned(),
                    (done, total) => format!("{done} of {total} subjects"),
                }}
            </span>
            <a href=here>"Check again"</a>
        </div>
    }
}

fn watch(environment: String, after: String, progress: RwSignal<(i64, i64)>) {
    spawn_local(async move {
        match sync_progress_of(environment.clone()).await {
            Ok(None) => return drop(location().replace(&after)),
            Ok(Some(now)) => progress.set(now),
            Err(_) => {}
        }
        set_timeout(move || watch(environment, after, progress), POLL);
    });
}
