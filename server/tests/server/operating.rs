//! Starting, crashing and restarting.

use std::sync::Arc;

use axum::extract::Request;
use axum::middleware::{self, Next};
use tokio::sync::{Mutex, oneshot};

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn rule_9_a_push_cut_short_by_a_crash_resumes_after_the_restart() {
    // A registry that takes the first push, and never answers it.
    let (landed, has_landed) = oneshot::channel();
    let landed = Arc::new(Mutex::new(Some(landed)));
    let stall = middleware::from_fn(move |request: Request, next: Next| {
        let landed = Arc::clone(&landed);
        async move {
            let registers =
                request.method() == "POST" && request.uri().path().ends_with("/versions");
            let response = next.run(request).await;
            let first = landed.lock().await.take_if(|_| registers);
            if let Some(landed) = first {
                landed.send(()).unwrap();
                std::future::pending::<()>().await;
            }
            response
        }
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let registry = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, countersign_registry::sandbox::router(None).unwrap().layer(stall))
            .into_future(),
    );

    let shop = Shop::open(&registry).await;
    let request = shop.author.ok("POST /requests", proposal(V1)).await;
    shop.approve(&request).await;
    has_landed.await.unwrap();
    drop(shop.server);

    let server = Process::start(shop.folder.path(), "serve");
    let author = User { server: server.url.clone(), ..shop.author };
    assert_eq!(author.await_state(&request["id"], "published").await["version"], 1);
}

#[tokio::test]
async fn the_demo_keeps_its_data_and_its_waiting_requests_can_be_published_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    drop(Process::start(folder.path(), "demo --data-dir data"));
    let demo = Process::start(folder.path(), "demo --data-dir data");
    let owner = User::with_new_token(folder.path(), &demo, "owner");
    let waiting = owner.get("/requests?state=pending").await;
    assert_eq!(waiting["items"].as_array().unwrap().len(), 9);
    let id = &owner.get("/requests?state=pending&topic=payments.captured").await["items"][0]["id"];
    owner.ok(&format!("POST /requests/{id}/approve"), serde_json::json!({ "revision": 1 })).await;
    assert_eq!(owner.await_state(id, "published").await["version"], 2);
}

#[tokio::test]
async fn the_demos_door_does_not_open_on_a_real_installation() {
    let folder = tempfile::tempdir().unwrap();
    let server = Process::start(folder.path(), "serve");
    User::create(folder.path(), &server, "admin", "--superadmin");
    let door = http()
        .post(format!("{}/demo-sign-in", server.url))
        .body("user=admin")
        .send()
        .await
        .unwrap();
    assert_eq!((door.status().as_u16(), door.headers().get("set-cookie")), (404, None));
    for probe in ["healthz", "readyz"] {
        assert_eq!(
            http().get(format!("{}/{probe}", server.url)).send().await.unwrap().status(),
            200
        );
    }
    let demo = run(folder.path(), "demo --data-dir data --listen 127.0.0.1:0", "");
    assert!(text(&demo.stderr).contains("a --data-dir of its own"));
}

#[test]
fn a_wrong_setting_stops_the_start_with_its_name_and_without_its_secret() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("--smtp-url", "mail://user:hunter2@localhost"),
        ("--database-url", "mysql://user:hunter2@localhost/db"),
        ("--secret-key", "hunter2"),
        ("--public-url", "countersign.example"),
        ("--listen", "8080"),
    ];
    for (flag, value) in cases {
        let output = run(folder.path(), &format!("serve {flag} {value}"), "");
        let message = text(&output.stderr);
        assert!(
            !output.status.success() && message.contains(flag) && !message.contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn admin_commands_tell_invalid_input_from_a_refusal() {
    let folder = tempfile::tempdir().unwrap();
    let code = |line, input| run(folder.path(), line, input).status.code();
    let create = "admin create-user admin --email admin@shop.example --password-stdin";
    assert_eq!(code(create, "short\n"), Some(2));
    assert_eq!(code(create, "long enough\r\n"), Some(0));
    assert_eq!(code(create, "long enough\n"), Some(1));
    assert_eq!(code("admin set-password admin --password-stdin", "another one"), Some(0));
    assert_eq!(code("admin create-token nobody", ""), Some(2));
}

#[tokio::test]
async fn after_sigterm_or_a_command_the_sqlite_file_alone_holds_everything() {
    let registry = registry();
    let Shop { mut server, author, folder, .. } = Shop::open(&registry.url).await;
    let cookie = sign_in(folder.path(), &server, "author", "").await;
    http().get(&server.url).header("cookie", cookie).send().await.unwrap();
    author.ok("POST /requests", proposal(V1)).await;
    let stop = std::process::Command::new("kill").arg(server.child.id().to_string()).status();
    assert!(stop.unwrap().success() && server.child.wait().unwrap().success());
    let serve_a_copy = || {
        let copy = tempfile::tempdir().unwrap();
        let database = folder.path().join("data/countersign.db");
        std::fs::copy(database, copy.path().join("countersign.db")).unwrap();
        (Process::start(copy.path(), "serve --data-dir ."), copy)
    };

    let (first, _copy) = serve_a_copy();
    let author = User { server: first.url.clone(), ..author };
    assert_eq!(author.get("/requests/1").await["state"], "pending");

    let later = User::with_new_token(folder.path(), &first, "owner");
    let (second, _copy) = serve_a_copy();
    assert_eq!(User { server: second.url.clone(), ..later }.get("/me").await["name"], "owner");
}
