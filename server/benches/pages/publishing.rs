//! From sending an approval to reading that the request is published.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::kinds::avro;
use crate::seed::{Estate, Registries};
use crate::{median, millis};

/// The medians in milliseconds: of the whole, and of what is left without the registry's time.
pub async fn measure(Estate { shop, .. }: &Estate, registries: &Registries) -> (f64, f64) {
    let (mut wholes, mut own) = (Vec::new(), Vec::new());
    for number in 0..41 {
        let topic = format!("new{number}");
        shop.author.ok("POST /topics", json!({ "name": topic, "team": "team0" })).await;
        let body = json!({ "subject": format!("{topic}-value"), "environment": "DEV", "schema": avro(12) });
        let request = shop.author.ok("POST /requests", body).await;
        let path = format!("/requests?subject={topic}-value");
        let (began, mut polls) = (Instant::now(), tokio::time::interval(Duration::from_millis(2)));
        registries.micros.store(0, Ordering::Relaxed);
        shop.approve(&request).await;
        while shop.author.get(&path).await["items"][0]["state"] != "published" {
            polls.tick().await;
        }
        wholes.push(millis(began));
        own.push(millis(began) - registries.micros.load(Ordering::Relaxed) as f64 / 1e3);
    }
    (median(wholes), median(own))
}
