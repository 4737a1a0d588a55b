//! The shop's schemas. Each function gives one subject's version by its number.

use countersign_schema::text;
use serde_json::{Value, json};

/// Each field comes with the first and last version that has it.
fn record(
    name: &str,
    namespace: &str,
    doc: &str,
    version: u8,
    fields: &[(u8, u8, Value)],
) -> String {
    let fields: Vec<&Value> = fields
        .iter()
        .filter(|(first, last, _)| (*first..=*last).contains(&version))
        .map(|(_, _, field)| field)
        .collect();
    let namespace = format!("com.example.{namespace}");
    let record = json!({
        "type": "record", "name": name, "namespace": namespace, "doc": doc, "fields": fields,
    });
    text::layout(&record.to_string())
}

const STILL: u8 = u8::MAX;

fn field(name: &str, ty: impl Into<Value>, doc: &str) -> Value {
    json!({ "name": name, "type": ty.into(), "doc": doc })
}

fn defaulted(name: &str, ty: Value, default: Value, doc: &str) -> Value {
    json!({ "name": name, "type": ty, "default": default, "doc": doc })
}

fn optional(name: &str, ty: &str, doc: &str) -> Value {
    defaulted(name, json!(["null", ty]), Value::Null, doc)
}

fn time(name: &str, doc: &str) -> Value {
    field(name, json!({ "type": "long", "logicalType": "timestamp-millis" }), doc)
}

pub fn order(version: u8) -> String {
    let line = json!({ "type": "record", "name": "OrderLine", "fields": [
        field("sku", "string", "The product's stock-keeping unit."),
        field("quantity", "int", "How many were ordered."),
    ]});
    let texts = json!({ "type": "array", "items": "string" });
    record(
        "OrderPlaced",
        "orders",
        "A customer has completed checkout.",
        version,
        &[
            (1, STILL, field("order_id", "string", "Unique across all shops.")),
            (1, STILL, field("customer_id", "string", "Who placed the order.")),
            (1, STILL, time("placed_at", "When checkout finished.")),
            (
                1,
                STILL,
                field("lines", json!({ "type": "array", "items": line }), "What was ordered."),
            ),
            (1, STILL, field("total_cents", "long", "The amount to pay, tax included.")),
            (1, 3, field("coupon_code", "string", "Empty when no coupon was used.")),
            (4, STILL, defaulted("promotion_ids", texts, json!([]), "Every promotion applied.")),
            (2, STILL, defaulted("currency", json!("string"), json!("EUR"), "ISO 4217 code.")),
            (3, STILL, optional("gift_message", "string", "Printed on the packing slip.")),
        ],
    )
}

pub fn cancellation(version: u8) -> String {
    record(
        "OrderCancelled",
        "orders",
        "An order will not be fulfilled.",
        version,
        &[
            (1, STILL, field("order_id", "string", "The order that was cancelled.")),
            (1, STILL, time("cancelled_at", "When it was cancelled.")),
            (2, STILL, optional("reason", "string", "Why, in the customer's words.")),
        ],
    )
}

pub fn payment(version: u8) -> String {
    let symbols = ["CARD", "TRANSFER", "OTHER"];
    let method =
        json!({ "type": "enum", "name": "Method", "symbols": symbols, "default": "OTHER" });
    record(
        "PaymentCaptured",
        "payments",
        "Money has been collected for an order.",
        version,
        &[
            (1, STILL, field("payment_id", "string", "The provider's reference.")),
            (1, STILL, field("order_id", "string", "The order that it pays for.")),
            (1, STILL, field("amount_cents", "long", "The amount collected.")),
            (1, STILL, field("method", method, "How the customer paid.")),
            (2, 2, optional("card_number", "string", "The card that was charged.")),
            (3, STILL, optional("card_last_four", "string", "The last digits of the card.")),
        ],
    )
}

pub fn shipment(version: u8) -> String {
    record(
        "ShipmentDispatched",
        "shipping",
        "A parcel has left the warehouse.",
        version,
        &[
            (1, STILL, field("shipment_id", "string", "Printed on the label.")),
            (1, STILL, field("order_id", "string", "The order that it belongs to.")),
            (1, STILL, field("carrier", "string", "Who delivers it.")),
            (2, STILL, optional("tracking_url", "string", "Where the customer can follow it.")),
        ],
    )
}

pub fn stock(version: u8) -> String {
    record(
        "StockLevel",
        "inventory",
        "How many of a product can be sold.",
        version,
        &[
            (1, STILL, field("sku", "string", "The product.")),
            (1, STILL, field("available", "int", "On the shelf and not reserved.")),
            (2, STILL, optional("warehouse", "string", "Where it lies.")),
        ],
    )
}

pub fn customer(version: u8) -> String {
    let with = |mut field: Value, key: &str, value: Value| {
        field[key] = value;
        field
    };
    let personal = |field| with(field, "confluent:tags", json!(["PII"]));
    let newsletter = field("newsletter", "boolean", "Whether they asked for the newsletter.");
    let undocumented =
        json!({ "name": "Mobile_PHONE", "type": ["null", "string"], "default": null });
    record(
        "CustomerRegistered",
        "customers",
        "A customer has opened an account.",
        version,
        &[
            (1, STILL, field("customer_id", "string", "Unique across all shops.")),
            (1, STILL, personal(field("email", "string", "Where receipts are sent."))),
            (1, 1, newsletter.clone()),
            (2, STILL, with(newsletter, "deprecated", true.into())),
            (3, STILL, personal(optional("birth_date", "string", "As in 1990-12-31."))),
            (3, STILL, undocumented),
        ],
    )
}

pub fn table_row() -> String {
    let id = field("id", "long", "The row's primary key.");
    record("Value", "carts", "A row of the table `carts`.", 1, &[(1, STILL, id)])
}
