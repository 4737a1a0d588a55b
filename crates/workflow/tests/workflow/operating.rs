//! Backups, keys, pruning and metrics.

use countersign_workflow::accounts::Caller;
use countersign_workflow::environments::{Credentials, CredentialsChange, EnvironmentInput};
use countersign_workflow::{Database, SecretKey, Settings, Timestamp, Workflow};

use crate::support::{Installation, Mood, Refused, Shop, environment, order};

async fn backup_of(installation: &Installation) -> String {
    let mut file = Vec::new();
    Database::back_up(&installation.url, &mut file).await.unwrap();
    String::from_utf8(file).unwrap()
}

fn sorted(backup: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(backup.lines());
    lines.sort_unstable();
    lines
}

#[tokio::test]
async fn a_backup_has_every_table_and_replaces_a_database_only_whole_and_when_told_to() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.app.set_fallback(&shop.admin, "Orders", Some("Analytics")).await.unwrap();
    let backup = backup_of(&shop.installation).await;
    for migration in sqlx::migrate!("../../migrations").iter() {
        for table in migration
            .sql
            .as_str()
            .split("CREATE TABLE ")
            .skip(1)
            .filter_map(|rest| rest.split(' ').next())
        {
            assert!(
                backup.contains(&format!(r#"{{"table":"{table}""#)),
                "{table} is not backed up"
            );
        }
    }

    shop.published(&order(1)).await;
    let (database, later) = (
        Database::open(&shop.installation.url).await.unwrap(),
        backup_of(&shop.installation).await,
    );
    let cut = &backup[..backup.trim_end().rfind('\n').unwrap()];
    let (damaged, newer) = (
        backup.replace(r#""table":"audit""#, r#""table":"audit; --""#),
        backup.replacen(':', ":9", 1),
    );
    for (file, may_replace, why) in [
        (&*backup, false, "--replace"),
        (cut, true, "cut short"),
        (&damaged, true, "damaged"),
        (&newer, true, "newer"),
        ("PK", true, "not a file"),
    ] {
        let error = database.restore(file.as_bytes(), may_replace).await.unwrap_err();
        assert!(error.to_string().contains(why), "{error}");
    }
    assert_eq!(sorted(&backup_of(&shop.installation).await), sorted(&later));
    database.restore(backup.as_bytes(), true).await.unwrap();
    assert_eq!(sorted(&backup_of(&shop.installation).await), sorted(&backup));
    assert_eq!(shop.pending(&order(2)).await.id.0, 2, "the server goes on from the backup");
}

#[tokio::test]
async fn a_backup_from_before_an_upgrade_is_migrated_on_its_way_in() {
    let (old, new) = (Installation::new().await, Installation::new().await);
    old.migrate_to(1).await;
    old.execute(
        "INSERT INTO counters VALUES ('subjects', 1); INSERT INTO teams VALUES (1, 'Orders', 'orders', NULL);
         INSERT INTO topics VALUES (1, 'orders', 1, '', 0); INSERT INTO subjects VALUES (1, 'orders-value', 1, 0)",
    )
    .await;
    let backup = backup_of(&old).await;
    Database::open(&new.url).await.unwrap().restore(backup.as_bytes(), false).await.unwrap();
    assert_eq!(new.start().await.subject("orders-key").await.unwrap().team, "Orders");
}

#[tokio::test]
async fn after_a_rotation_the_new_key_alone_opens_every_secret() {
    let shop = Shop::open().await;
    let [old, new] = ["a", "b"].map(|digit| digit.repeat(64));
    let with = async |keys: &str| {
        let settings =
            Settings::new(shop.app.public_url().clone(), SecretKey::parse(&keys.into()).unwrap());
        Workflow::new(Database::open(&shop.installation.url).await.unwrap(), settings)
    };
    let plain = environment(&shop.dev.url, None);
    let credentials = CredentialsChange::Set(Credentials::Bearer { token: "t0ken".into() });
    let input = EnvironmentInput { credentials, ..plain.clone() };
    with(&old).await.change_environment(&shop.admin, "DEV", &input).await.unwrap();

    assert!(
        with(&new).await.operator_reseal().await.refusal().message.contains("Give the old key")
    );
    assert_eq!(with(&format!("{new},{old}")).await.operator_reseal().await.unwrap(), 1);
    shop.dev.set(Mood::Wants("Bearer t0ken"));
    let dev = shop.app.environment("DEV").await.unwrap();
    assert!(with(&new).await.test_connection(&shop.admin, Some(&dev), &plain).await.is_ok());
    assert_eq!(with(&old).await.count_unreadable_secrets().await.unwrap(), 1);
}

#[tokio::test]
async fn pruning_takes_expired_sessions_and_leaves_the_audit_log() {
    let (shop, caller) = (Shop::open().await, Caller::default());
    Timestamp::hours_ago(100 * 24, shop.app.operator_sign_in_as("author", &caller)).await.unwrap();
    shop.app.operator_sign_in_as("owner", &caller).await.unwrap();
    let log = shop.audit(Default::default()).await;
    assert_eq!((shop.app.prune().await.unwrap(), shop.app.prune().await.unwrap()), (1, 0));
    assert_eq!(shop.audit(Default::default()).await, log);
}

#[tokio::test]
async fn metrics_show_the_outbox_and_drift() {
    let shop = Shop::open().await;
    shop.dev.register("orders-value", &order(0)).await;
    shop.sync("DEV").await;
    Timestamp::hours_ago(1, shop.approved(&order(1))).await;
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &shop.app.metrics().await.unwrap())
        .unwrap();
    for line in [
        r#"outbox_jobs{kind="publish"} 1"#,
        r#"outbox_age_seconds{kind="all"} 36"#,
        r#"drift_open{environment="DEV"} 1"#,
        "registry_call_seconds_count",
    ] {
        assert!(text.contains(&format!("countersign_{line}")), "{line} in {text}");
    }
}
