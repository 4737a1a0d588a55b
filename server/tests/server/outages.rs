//! The database cannot be written to, or is gone, and then comes back.

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::support::{Shop, V1, V2, http, postgres, proposal, registry};

/// Nothing of a request that was refused is left, and the next one goes all the way.
async fn recovers(shop: &Shop) {
    assert_eq!(shop.admin.list("/requests?state=").await.len(), 1);
    assert_eq!(shop.admin.list("/audit?q=request.submitted").await.len(), 1);
    let request = shop.author.ok("POST /requests", proposal(V2)).await;
    shop.approve(&request).await;
    assert_eq!(shop.author.await_state(&request["id"], "published").await["version"], 2);
}

async fn publish_a_first_version(shop: &Shop) {
    let request = shop.author.ok("POST /requests", proposal(V1)).await;
    shop.approve(&request).await;
    shop.author.await_state(&request["id"], "published").await;
}

/// A limit on the size of files stands in for the disk: past it, writes fail.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_refuses_writes_and_leaves_nothing_half_written() {
    use std::process::{Command, Stdio};

    let registry = registry();
    let mut shop = Shop::open(&registry.url).await;
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "trap '' XFSZ; exec \"$0\" serve --listen 127.0.0.1:0",
        env!("CARGO_BIN_EXE_countersign"),
    ]);
    command.current_dir(shop.folder.path()).env("COUNTERSIGN_LOG", "off").stdout(Stdio::piped());
    shop.server = crate::support::Process::spawn(&mut command);
    for user in [&mut shop.admin, &mut shop.author, &mut shop.owner] {
        user.server.clone_from(&shop.server.url);
    }
    publish_a_first_version(&shop).await;
    let limit = |bytes: &str| {
        let flags = [format!("--pid={}", shop.server.child.id()), format!("--fsize={bytes}:")];
        assert!(Command::new("prlimit").args(flags).status().unwrap().success());
    };

    limit("1");
    for _ in 0..3 {
        assert_eq!(shop.author.problem("POST /requests", proposal(V2)).await, "500 internal");
    }
    assert_eq!(shop.author.get("/requests/1").await["state"], "published");
    limit("unlimited");
    recovers(&shop).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_lost_database_gives_errors_and_is_found_again() {
    let (registry, database) = (registry(), postgres("lost").await);
    let shop = Shop::on_database(&registry.url, &database).await;
    publish_a_first_version(&shop).await;
    let mut server =
        PgConnection::connect(&std::env::var("COUNTERSIGN_TEST_DATABASE_URL").unwrap())
            .await
            .unwrap();
    let mut let_in = async |is_open: bool| {
        let name = format!("lost_{}", std::process::id());
        let statements = [
            format!("ALTER DATABASE {name} ALLOW_CONNECTIONS {is_open}"),
            format!(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}' AND NOT {is_open}"
            ),
        ];
        for statement in statements {
            sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut server).await.unwrap();
        }
    };
    let readiness =
        async || http().get(format!("{}/readyz", shop.server.url)).send().await.unwrap().status();

    let_in(false).await;
    assert_eq!(readiness().await, 503);
    assert_eq!(shop.author.problem("POST /requests", proposal(V2)).await, "500 internal");
    let_in(true).await;
    assert_eq!(readiness().await, 200);
    recovers(&shop).await;
}
