//! Imports through the real binary.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use serde_json::{Value, json};

use crate::support::{Process, Shop, User, V1, V2, http, registry, run, run_as, text};

async fn register(registry: &str, subject: &str, schema: &str) {
    let call = http()
        .post(format!("{registry}/subjects/{subject}/versions"))
        .json(&json!({ "schema": schema }));
    call.send().await.unwrap().error_for_status().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_that_is_killed_halfway_finishes_with_no_gap_or_duplicate() {
    let is_stuck = Arc::new(AtomicBool::new(false));
    let stuck = Arc::clone(&is_stuck);
    let hang = from_fn(move |request: Request, next: Next| {
        let hangs = stuck.load(Ordering::Relaxed) && request.uri().path().contains("t150");
        async move { if hangs { std::future::pending().await } else { next.run(request).await } }
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, countersign_registry::sandbox::router(None).unwrap().layer(hang))
            .into_future(),
    );
    for number in 100..200 {
        for schema in [V1, V2] {
            register(&url, &format!("t{number}-value"), schema).await;
        }
    }
    let Shop { server, admin, folder, .. } = Shop::open(&url).await;
    is_stuck.store(true, Ordering::Relaxed);
    assert_eq!(admin.ok("POST /environments/DEV/sync", Value::Null).await["state"], "running");
    admin.await_that("/environments/DEV/sync", |sync| sync["done"] == 50).await;
    drop(server);

    is_stuck.store(false, Ordering::Relaxed);
    let server = Process::start(folder.path(), "serve");
    let admin = User { server: server.url.clone(), ..admin };
    let sync = admin.await_that("/environments/DEV/sync", |sync| sync["state"] == "done").await;
    assert_eq!([&sync["subjects"], &sync["versions"], &sync["total"]], [100, 200, 100]);
    let rows = admin.get("/matrix?limit=500").await;
    assert!(
        rows["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["cells"][0]["version"])
            .eq([&json!(2); 100])
    );
    let log = admin.get("/audit?area=version&limit=500").await;
    assert_eq!(
        (log["items"].as_array().unwrap().len(), admin.get("/drift").await["items"].clone()),
        (100, json!([]))
    );
}

#[tokio::test]
async fn the_command_imports_and_assigns_and_the_api_then_shows_drift() {
    let registry = registry();
    register(&registry.url, "refunds-value", V1).await;
    let Shop { server: _server, admin, owner, folder, .. } = Shop::open(&registry.url).await;
    assert_eq!(run_as(&owner, folder.path(), "import").status.code(), Some(1));
    let import = run_as(&admin, folder.path(), "import --environment dev");
    assert!(
        text(&import.stdout).starts_with("dev: subjects 1, versions 1, problems 0"),
        "{import:?}"
    );
    assert_eq!(admin.get("/topics/refunds").await["team"], Value::Null);

    std::fs::write(
        folder.path().join("owners.csv"),
        "Topic;Owner\r\nrefunds;Order Team\r\nnope;Order Team",
    )
    .unwrap();
    let refused = run_as(&admin, folder.path(), "import owners owners.csv");
    assert!(refused.status.code() == Some(2) && text(&refused.stderr).contains("row 3"));
    assert!(
        run_as(&admin, folder.path(), "import owners owners.csv --skip-errors").status.success()
    );

    register(&registry.url, "refunds-value", V2).await;
    assert!(run_as(&admin, folder.path(), "import").status.success());
    let drift = &owner.get("/drift?environment=DEV").await["items"][0];
    assert_eq!(
        [&drift["subject"], &drift["version"], &drift["team"]],
        [&json!("refunds-value"), &json!(2), &json!("Order Team")]
    );
    owner.ok(&format!("POST /drift/{}/acknowledge", drift["id"]), Value::Null).await;
    assert_eq!(
        owner.get(&format!("/versions/{}", drift["version_id"])).await["chain"][0]["votes"][0]["user"],
        "owner"
    );

    drop(registry);
    assert_eq!(run_as(&admin, folder.path(), "import").status.code(), Some(3));
}

#[test]
fn klaw_s_export_has_a_dry_run() {
    let folder = tempfile::tempdir().unwrap();
    let export = json!({ "KwAdminConfig": { "teams": [{ "tenantId": 101, "teamId": 1, "teamname": "Orders" }] } });
    std::fs::write(folder.path().join("admin.json"), export.to_string()).unwrap();
    for (flag, said) in
        [("--dry-run", "It would add teams 1,"), ("", "Added teams 1,"), ("", "Added teams 0,")]
    {
        assert!(
            text(&run(folder.path(), &format!("import klaw admin.json {flag}"), "").stdout)
                .contains(said)
        );
    }
    assert_eq!(run(folder.path(), "import klaw missing.json", "").status.code(), Some(2));
}

#[tokio::test]
async fn pubsub_goes_to_the_emulator_when_one_is_named() {
    let (emulator, folder) = (registry(), tempfile::tempdir().unwrap());
    let host = emulator.url.trim_start_matches("http://");
    let server = Process::start_with(folder.path(), "serve", &[("PUBSUB_EMULATOR_HOST", host)]);
    let admin = User::create(folder.path(), &server, "admin", "--superadmin");
    // Nothing listens at the endpoint, so only the emulator can have answered.
    let registry = json!({ "kind": "pubsub", "project": "shop", "url": "http://127.0.0.1:1" });
    admin.ok("POST /environments", json!({ "name": "GCP", "registry": registry })).await;
    let create =
        http().post(format!("{}/v1/projects/shop/schemas?schemaId=orders-value", emulator.url));
    create.json(&json!({ "type": "AVRO", "definition": V1 })).send().await.unwrap();
    assert!(text(&run_as(&admin, folder.path(), "import").stdout).starts_with("GCP: subjects 1"));
}
