//! The parts that pages are made of.

mod badges;
mod blocks;
mod chart;
mod client_settings;
mod field_tree;
mod fields;
mod findings;
mod icons;
mod impact;
mod layout;
mod reply_box;
mod request_table;
mod tables;
mod text_diff;
mod verdict;
mod words;

pub use badges::{
    Tone, badge, environment_badge, link_badge, origin_badge, request_badge, state_badge,
    sync_badge, tag_badge,
};
pub use blocks::{
    Callout, Card, Fold, Heading, action_link, button_link, download_link, empty, link, note,
    owned_by, refusal_callout, switch, tabs,
};
pub use chart::{Bar, bar_chart};
pub use client_settings::{gateway_properties, snippet};
pub use field_tree::{FieldTree, field_marks, indent, reference_list};
pub use fields::{
    Button, Choices, Confirm, Field, FileField, Filters, Select, TextArea, checkbox, choices,
    hidden, labelled, with_any,
};
pub use findings::{findings_cards, findings_with_lines};
pub use icons::Icon;
pub use impact::{impact_card, impact_row, sign_off_form, used_by_card};
pub use layout::{Chrome, document};
pub use reply_box::{REPLY, ReplyBox};
pub use request_table::{request_table, request_title};
pub use tables::{audit_table, drift_table, pager, table};
pub use text_diff::{data_contract_card, diff_against, diff_against_version};
pub use verdict::{change_card, change_list, grade_badge, summary, verdict};
pub use words::{ago, change_set_progress_mark, count, listed, moment, progress_mark, rich};
