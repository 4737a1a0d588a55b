//! Every page, by address.

mod account;
mod admin;
mod api_reference;
mod approvals;
mod audit;
mod change_sets;
mod dashboard;
mod drift;
mod emergencies;
mod inbox;
mod link;
mod promotions;
mod requests;
mod review;
mod rules;
mod search;
mod settings;
mod setup;
mod shared;
mod sign_in;
mod sign_on;
mod teams;
mod test_message;
mod tokens;
mod topics;
mod unowned;
mod version;
mod versions_by_environment;
mod webhooks;

use std::sync::Arc;

use axum::response::Redirect;
use axum::routing::{get, post};
use axum::{Router, middleware};

pub use self::requests::check_as_typed;
pub use self::search::first_matches;
use crate::web::{Repeats, Site, answer_once, call_server_fn, show_failures};

pub fn router(site: Site) -> Router {
    let mut pages = Router::new()
        .route("/", get(dashboard::page))
        .route("/api", get(api_reference::page))
        .route("/search", get(search::page))
        .merge(accounts())
        .merge(catalogue())
        .merge(reviews())
        .merge(administration());
    if !site.demo_accounts.is_empty() {
        pages = pages.route("/demo-sign-in", post(sign_in::enter_demo));
    }
    pages
        .route_layer(middleware::from_fn_with_state(
            (site.clone(), Arc::<Repeats>::default()),
            answer_once,
        ))
        .route("/fn/{name}", post(call_server_fn))
        .fallback(async || axum::http::StatusCode::NOT_FOUND)
        .layer(middleware::from_fn_with_state(site.clone(), show_failures))
        .with_state(site)
}

fn accounts() -> Router<Site> {
    Router::new()
        .route("/account", get(account::page).post(account::act))
        .route("/account/tokens", get(tokens::page).post(tokens::act))
        .route("/forgot-password", get(sign_in::forgot_page).post(sign_in::forgot))
        .route("/inbox", get(inbox::page).post(inbox::mark_all_read))
        .route("/password/{token}", get(sign_in::password_page).post(sign_in::set_password))
        .route("/recover/{token}", get(sign_on::recovery_page).post(sign_on::recover))
        .route("/setup/{token}", get(setup::account_page).post(setup::create_account))
        .route("/sign-in", get(sign_in::page).post(sign_in::act))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/sso", get(sign_on::begin))
        .route("/sso/callback", get(sign_on::finish))
}

fn catalogue() -> Router<Site> {
    Router::new()
        .route("/add-shared", get(shared::add::page).post(shared::add::act))
        .route("/add-topic", get(topics::add::page).post(topics::add::act))
        .route("/links", get(link::list::all))
        .route("/links/to-accept", get(link::list::to_accept))
        .route("/links/{id}", get(link::page).post(link::act))
        .route("/namespaces", get(rules::namespaces::page).post(rules::namespaces::act))
        .route("/rules", get(rules::house_rules::page).post(rules::house_rules::act))
        .route("/shared", get(shared::list::page))
        .route("/shared/{subject}", get(shared::page).post(shared::act))
        .route("/subjects/{subject}/versions/{environment}/{number}", get(version::page))
        .route(
            "/subjects/{subject}/versions/{environment}/{number}/download",
            get(version::download::file),
        )
        .route(
            "/subjects/{subject}/versions/{environment}/{number}/test",
            get(test_message::against_version).post(test_message::against_version),
        )
        .route("/tags", get(rules::tags::page).post(rules::tags::act))
        .route("/tags/csv", get(rules::tags::export))
        .route("/topics", get(topics::list::page))
        .route("/topics/{topic}", get(topics::overview::page).post(topics::overview::act))
        .route("/topics/{topic}/history", get(topics::history))
        .route("/topics/{topic}/links", get(topics::links::page).post(topics::links::act))
        .route("/topics/{topic}/schemas", get(topics::schemas::page).post(topics::schemas::act))
        .route("/versions/{id}", get(version::permalink))
}

fn reviews() -> Router<Site> {
    Router::new()
        .route("/approvals", get(approvals::page))
        .route("/approvals/next", get(approvals::next::open))
        .route("/change-sets/new", get(change_sets::upload::page).post(change_sets::upload::act))
        .route("/change-sets/{id}", get(change_sets::page).post(change_sets::act))
        .route(
            "/change-sets/{id}/promote/{to}",
            get(change_sets::promote::page).post(change_sets::promote::act),
        )
        .route(
            "/change-sets/{id}/revise",
            get(change_sets::upload::page).post(change_sets::upload::act),
        )
        .route("/drift", get(drift::list).post(drift::acknowledge_all))
        .route("/drift/{id}", get(drift::one::page).post(drift::one::act))
        .route("/my-requests", get(requests::lists::mine))
        .route("/promotions", get(promotions::page).post(promotions::act))
        .route("/promotions/requests", get(requests::lists::promotions))
        .route("/requests", get(requests::lists::all))
        .route("/requests/{id}", get(review::page).post(review::act))
        .route("/requests/{id}/revise", get(requests::revise::page).post(requests::revise::act))
        .route("/requests/{id}/revisions/{number}", get(review::revision::page))
        .route(
            "/requests/{id}/test",
            get(test_message::against_request).post(test_message::against_request),
        )
        .route(
            "/subjects/{subject}/level/{environment}",
            get(requests::set_level_or_delete::level_page)
                .post(requests::set_level_or_delete::request_level),
        )
        .route(
            "/subjects/{subject}/promote/{to}",
            get(requests::promote::page).post(requests::promote::act),
        )
        .route("/subjects/{subject}/request", get(requests::new::page).post(requests::new::act))
        .route(
            "/subjects/{subject}/versions/{environment}/{number}/delete",
            get(requests::set_level_or_delete::deletion_page)
                .post(requests::set_level_or_delete::request_deletion),
        )
}

fn administration() -> Router<Site> {
    Router::new()
        .route("/admin", get(async || Redirect::to("/admin/environments")))
        .route(
            "/admin/add-environment",
            get(admin::environments::add_page).post(admin::environments::add),
        )
        .route("/admin/environments", get(admin::environments::list))
        .route(
            "/admin/environments/{name}",
            get(admin::environments::page).post(admin::environments::act),
        )
        .route(
            "/admin/environments/{name}/policy",
            get(admin::environments::policy::page).post(admin::environments::policy::act),
        )
        .route(
            "/admin/environments/{name}/sync",
            get(admin::environments::sync::page).post(admin::environments::sync::start),
        )
        .route("/admin/mail", get(admin::mail::list))
        .route("/admin/mail/{id}", get(admin::mail::page).post(admin::mail::send_again))
        .route("/admin/resume", get(admin::resume::page).post(admin::resume::act))
        .route(
            "/admin/setup/environment",
            get(setup::environment_page).post(setup::add_environment),
        )
        .route("/admin/setup/team", get(setup::team_page).post(setup::add_team))
        .route("/admin/users", get(admin::users::list).post(admin::users::invite))
        .route("/admin/users/{name}", get(admin::users::page).post(admin::users::act))
        .route("/audit", get(audit::page))
        .route("/audit/changes", get(audit::changes::page))
        .route("/audit/changes/csv", get(audit::changes::export))
        .route("/audit/{format}", get(audit::export))
        .route("/teams", get(teams::list).post(teams::add))
        .route("/teams/{team}", get(teams::page).post(teams::act))
        .route("/teams/{team}/tokens", get(tokens::page).post(tokens::act))
        .route("/teams/{team}/webhooks", get(webhooks::page).post(webhooks::act))
        .route("/unowned", get(unowned::page).post(unowned::act))
}
